#include "core/packing.h"

#include <cbor.h>

#include <cmath>

#include "core/json.h"
#include "weir/state.h"

namespace weir {
namespace {

constexpr std::uint64_t kJsonTag = 262;
// From the range that needs no registration.
constexpr std::uint64_t kTimeTag = 55'900;
constexpr std::uint64_t kDurationTag = 55'901;

}  // namespace

void require_sound(bool is_sound) {
  if (!is_sound) throw BadState("the stored state is damaged");
}

template <class Encode, class Argument>
void Packer::head(Encode encode, Argument argument) {
  std::array<unsigned char, 9> buffer;
  bytes_.append(reinterpret_cast<const char*>(buffer.data()), encode(argument, buffer.data(), buffer.size()));
}

void Packer::add(std::string_view text) {
  head(cbor_encode_bytestring_start, text.size());
  bytes_.append(text);
}

void Packer::add(const Value& value) {
  using enum Value::Kind;
  switch (value.kind()) {
    case null:
      return head(cbor_encode_ctrl, CBOR_CTRL_NULL);
    case boolean:
      return head(cbor_encode_bool, value.is_true());
    case time:
    case duration:
      head(cbor_encode_tag, value.kind() == time ? kTimeTag : kDurationTag);
      [[fallthrough]];
    case integer:
      if (value.integer() < 0) return head(cbor_encode_negint, ~value.large());
      [[fallthrough]];
    case large:
      return head(cbor_encode_uint, value.large());
    case real:
      return head(cbor_encode_double, value.real());
    case json:
      head(cbor_encode_tag, kJsonTag);
      [[fallthrough]];
    case short_text:
    case long_text:
      return add(value.text());
    case list:
      head(cbor_encode_array_start, value.list().size());
      for (const Value& element : value.list()) add(element);
      return;
    case map:
      head(cbor_encode_map_start, value.map().size());
      for (const Member& member : value.map()) (*this)(member.key, member.value);
      return;
  }
}

/// An item, up to any that it contains.
struct Unpacker::Head {
  enum class Kind : std::uint8_t { unknown, scalar, text, list, map, tag };

  static void give(void* head, const Value& scalar) { *static_cast<Head*>(head) = {Kind::scalar, scalar}; }
  template <class Number>
  static void positive(void* head, Number number) {
    give(head, Value::of_unsigned(number));
  }
  template <class Number>
  static void negative(void* head, Number number) {
    give(head, Value::of_integer(static_cast<std::int64_t>(~std::uint64_t{number})));
  }
  template <Kind Opened, class Number>
  static void open(void* head, Number number) {
    *static_cast<Head*>(head) = {.kind = Opened, .size = number};
  }

  static cbor_callbacks callbacks() {
    cbor_callbacks all = cbor_empty_callbacks;
    all.uint8 = positive;
    all.uint16 = positive;
    all.uint32 = positive;
    all.uint64 = positive;
    all.negint8 = negative;
    all.negint16 = negative;
    all.negint32 = negative;
    all.negint64 = negative;
    all.array_start = open<Kind::list>;
    all.map_start = open<Kind::map>;
    all.tag = open<Kind::tag>;
    all.null = [](void* head) { give(head, {}); };
    all.boolean = [](void* head, bool flag) { give(head, Value::of_bool(flag)); };
    all.float8 = [](void* head, double real) {
      give(head, std::isfinite(real) ? Value::of_real(real) : Value());
    };
    all.byte_string = [](void* head, cbor_data data, auto length) {
      *static_cast<Head*>(head) = {.kind = Kind::text, .text = {reinterpret_cast<const char*>(data), length}};
    };
    return all;
  }

  Kind kind = Kind::unknown;
  Value scalar;
  std::string_view text;
  std::uint64_t size = 0;  ///< Or the tag.
};

Unpacker::Head Unpacker::head() {
  static const cbor_callbacks callbacks = Head::callbacks();
  Head found;
  const cbor_decoder_result result =
      cbor_stream_decode(reinterpret_cast<cbor_data>(bytes_.data()), bytes_.size(), &callbacks, &found);
  require_sound(result.status == CBOR_DECODER_FINISHED && found.kind != Head::Kind::unknown &&
                found.text.size() <= bytes_.size());
  bytes_.remove_prefix(result.read);
  return found;
}

Value Unpacker::value(Arena& arena, std::size_t depth) {
  const Head found = head();
  if (found.kind == Head::Kind::scalar) return found.scalar;
  if (found.kind == Head::Kind::text) return Value::of_text(found.text);
  if (found.kind == Head::Kind::tag) {
    if (found.size == kJsonTag) return Value::of_json(text());
    require_sound(found.size == kTimeTag || found.size == kDurationTag);
    return found.size == kTimeTag ? Value::of_time(integer()) : Value::of_duration(integer());
  }
  require_sound(found.size <= bytes_.size() && depth < 2 * kMaxNesting);
  if (found.kind == Head::Kind::list) {
    const std::span elements(arena.allocate<Value>(found.size), found.size);
    for (Value& element : elements) element = value(arena, depth + 1);
    return Value::of_list(elements);
  }
  const std::span members(arena.allocate<Member>(found.size), found.size);
  for (Member& member : members) member = {Value::of_text(text()), value(arena, depth + 1)};
  return Value::of_map(members);
}

std::string_view Unpacker::text() {
  const Head found = head();
  require_sound(found.kind == Head::Kind::text);
  return found.text;
}

std::int64_t Unpacker::integer() {
  const Value scalar = head().scalar;
  require_sound(scalar.kind() == Value::Kind::integer);
  return scalar.integer();
}

std::uint64_t Unpacker::number() {
  const Value scalar = head().scalar;
  require_sound(scalar.kind() == Value::Kind::large ||
                (scalar.kind() == Value::Kind::integer && scalar.integer() >= 0));
  return scalar.large();
}

bool Unpacker::flag() {
  const Value scalar = head().scalar;
  require_sound(scalar.kind() == Value::Kind::boolean);
  return scalar.is_true();
}

std::size_t Unpacker::count() {
  const std::uint64_t things = number();
  require_sound(things <= bytes_.size());
  return things;
}

}  // namespace weir
