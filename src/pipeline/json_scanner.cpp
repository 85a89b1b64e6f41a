#include "pipeline/json_scanner.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <bit>

#include "core/byte_mask.h"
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

constexpr std::size_t kWindowBytes = 64;

/// A bit for each backslash among the first `size` bytes, or the first kWindowBytes.
std::uint64_t backslashes_in(const char* window, std::size_t size) {
  std::uint64_t mask = 0;
  for (std::size_t i = 0; i < kWindowBytes; i += kMaskedBytes)
    mask |= std::uint64_t{byte_mask(window + i, '\\')} << i;
  return size < kWindowBytes ? mask & ((1ULL << size) - 1) : mask;
}

constexpr std::size_t kCopiedAtOnce = 32;

/// As std::copy, but may read and write kCopiedAtOnce bytes whatever the size, which saves a call.
char* copy_run(const char* first, const char* last, char* out) {
  std::memcpy(out, first, kCopiedAtOnce);
  const auto size = static_cast<std::size_t>(last - first);
  if (size > kCopiedAtOnce) [[unlikely]]
    std::memcpy(out, first, size);
  return out + size;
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

template <bool kKeep>
JsonToken JsonScanner::read_odd_string(JsonToken token, Value& value) {
  const char* from = at(token) + 1;
  const char* const end = &text_[text_.rfind('"', token[1] - 1)];
  char* const decoded = kKeep ? arena_.allocate<char>(end - from + kCopiedAtOnce) : nullptr;
  char* next = decoded;
  bool has_unicode = false;
  const char* window = text_.data() + std::min(backslash_, text_.size());
  for (; window < end; window = std::max(window + kWindowBytes, from)) {
    for (std::uint64_t mask = backslashes_in(window, end - window); mask != 0;) {
      const int place = std::countr_zero(mask);
      mask &= ~(3ULL << place);
      const char* const escape = window + place;
      const char meaning = kEscapes[static_cast<unsigned char>(escape[1])];
      if (meaning == 0) [[unlikely]] {
        if (!is_unicode_escape(escape)) return nullptr;
        has_unicode = true;
      }
      if (kKeep) {
        next = copy_run(from, escape, next);
        *next++ = meaning;
      }
      from = escape + 2;
    }
  }
  if (backslash_ < token[1]) {
    passed_backslash_ = token[1];
    find_backslash(token[1]);
  }
  if (!kKeep) return token + 1;
  if (has_unicode) return read_in_full(token, value);
  value = Value::of_padded_text({decoded, copy_run(from, end, next)});
  return token + 1;
}

template JsonToken JsonScanner::read_odd_string<true>(JsonToken, Value&);
template JsonToken JsonScanner::read_odd_string<false>(JsonToken, Value&);

JsonToken JsonScanner::read_in_full(JsonToken token, Value& value) {
  const std::optional<Value> parsed = parse_json({at(token), at(token + 1)}, arena_);
  value = parsed.value_or(Value());
  return parsed ? token + 1 : nullptr;
}

}  // namespace weir
