#include "core/value.h"

namespace weir {
namespace {

std::size_t aligned(std::size_t bytes) { return (bytes + alignof(Value) - 1) & ~(alignof(Value) - 1); }

template <class T>
T* take(std::byte*& memory, std::size_t count) {
  return reinterpret_cast<T*>(std::exchange(memory, memory + aligned(count * sizeof(T))));
}

// A value's own array comes first, so that its pointer is that of the whole allocation.
Value copy_and_advance(const Value& value, std::byte*& memory) {
  if (!value.borrows()) return value;
  if (value.is_list()) {
    auto* const items = take<Value>(memory, value.list().size());
    Value* next = items;
    for (const Value& item : value.list()) *next++ = copy_and_advance(item, memory);
    return Value::of_list({items, next});
  }
  if (value.kind() == Value::Kind::map) {
    auto* const members = take<Member>(memory, value.map().size());
    Member* next = members;
    for (const auto& [key, item] : value.map()) {
      *next++ = {copy_and_advance(key, memory), copy_and_advance(item, memory)};
    }
    return Value::of_map({members, next});
  }
  const std::size_t size = value.text().size();
  char* const text = take<char>(memory, size);
  std::memcpy(text, value.text().data(), size);
  return value.is_text() ? Value::of_text({text, size}) : Value::of_json({text, size});
}

}  // namespace

std::size_t borrowed_bytes(const Value& value) {
  if (!value.borrows()) return 0;
  std::size_t bytes = 0;
  if (value.is_list()) {
    for (const Value& item : value.list()) bytes += sizeof(Value) + borrowed_bytes(item);
  } else if (value.kind() == Value::Kind::map) {
    for (const auto& [key, item] : value.map())
      bytes += sizeof(Member) + borrowed_bytes(key) + borrowed_bytes(item);
  } else {
    bytes = aligned(value.text().size());
  }
  return bytes;
}

Value detail::copy_to(const Value& value, void* memory) {
  auto* next = static_cast<std::byte*>(memory);
  return copy_and_advance(value, next);
}

}  // namespace weir
