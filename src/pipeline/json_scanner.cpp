#include "pipeline/json_scanner.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "core/json.h"

namespace weir {
namespace {

/// What each letter stands for after a backslash, or 0.
constexpr auto kEscapes = [] {
  constexpr std::string_view kPairs = "\"\"\\\\//b\bf\fn\nr\rt\t";
  std::array<char, 256> meanings{};
  for (std::size_t i = 0; i < kPairs.size(); i += 2)
    meanings[static_cast<unsigned char>(kPairs[i])] = kPairs[i + 1];
  return meanings;
}();

bool is_unicode_escape(const char* escape) {
  return escape[1] == 'u' && std::all_of(escape + 2, escape + 6, absl::ascii_isxdigit);
}

Value list_in(Arena& arena, std::span<const Value> items) {
  auto* const copies = arena.allocate<Value>(items.size());
  return Value::of_list({copies, std::ranges::copy(items, copies).out});
}

Value map_in(Arena& arena, std::span<const Value> keys_and_values) {
  const std::size_t count = keys_and_values.size() / 2;
  auto* const members = arena.allocate<Member>(count);
  for (std::size_t i = 0; i < count; ++i) members[i] = {keys_and_values[2 * i], keys_and_values[2 * i + 1]};
  return make_map({members, count});
}

}  // namespace

template <bool kKeep>
JsonToken JsonScanner::read_other(JsonToken token, std::size_t depth, Value& value) {
  const char* const start = at(token);
  if (*start == '{' || *start == '[') return read_collection<kKeep>(token, depth, value);
  if (*start == 'n') return read_word<kKeep>(token, "null", {}, value);
  if (*start != '-' && !absl::ascii_isdigit(*start)) return nullptr;
  const char* const end = read_plain_number<kKeep>(start, value);
  return end != nullptr && is_end_of(token, end) ? token + 1 : read_in_full(token, value);
}

template JsonToken JsonScanner::read_other<true>(JsonToken, std::size_t, Value&);
template JsonToken JsonScanner::read_other<false>(JsonToken, std::size_t, Value&);

template <bool kKeep>
JsonToken JsonScanner::read_collection(JsonToken token, std::size_t depth, Value& value) {
  const std::size_t first = items_.size();
  Value item;
  const auto read_item = [&](JsonToken start) {
    const JsonToken next = read_value<kKeep>(start, depth + 1, item);
    if (kKeep) items_.push_back(item);
    return next;
  };
  const auto read_member = [&](JsonToken key) -> JsonToken {
    if (read_string<kKeep>(key, item) == nullptr) return nullptr;
    if (kKeep) items_.push_back(item);
    return read_item(key + 2);
  };
  const bool is_list = *at(token) == '[';
  const JsonToken next =
      is_list ? read_items(token, depth, ']', read_item) : read_object(token, depth, read_member);
  if (kKeep) {
    if (next != nullptr) {
      const auto items = std::span(items_).subspan(first);
      value = is_list ? list_in(arena_, items) : map_in(arena_, items);
    }
    items_.resize(first);
  }
  return next;
}

JsonToken JsonScanner::read_odd_string(JsonToken token, Value* value) {
  std::size_t from = *token + 1;
  const std::size_t end = text_.rfind('"', token[1] - 1);
  char* const decoded = value != nullptr ? arena_.allocate<char>(end - from) : nullptr;
  char* next = decoded;
  bool has_unicode = false;
  for (; backslash_ < end; find_backslash(from)) {
    const char* const escape = &text_[backslash_];
    const char meaning = kEscapes[static_cast<unsigned char>(escape[1])];
    if (meaning == 0) {
      if (!is_unicode_escape(escape)) return nullptr;
      has_unicode = true;
    }
    if (value != nullptr) {
      next = std::copy(&text_[from], escape, next);
      *next++ = meaning;
    }
    passed_backslash_ = backslash_;
    from = backslash_ + 2;
  }
  if (value == nullptr) return token + 1;
  if (has_unicode) return read_in_full(token, *value);
  *value = Value::of_text({decoded, std::copy(&text_[from], &text_[end], next)});
  return token + 1;
}

JsonToken JsonScanner::read_in_full(JsonToken token, Value& value) {
  const std::optional<Value> parsed = parse_json({at(token), at(token + 1)}, arena_);
  value = parsed.value_or(Value());
  return parsed ? token + 1 : nullptr;
}

}  // namespace weir
