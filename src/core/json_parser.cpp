#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <cstdlib>
#include <ranges>
#include <vector>

#include "core/json.h"
#include "core/number.h"
#include "core/unicode.h"

// simdjson refuses a whole document for one huge number or lone surrogate, so this takes what it leaves.

namespace weir {
namespace {

constexpr std::size_t kLongestScannedMap = 32;

class JsonParser {
 public:
  std::optional<Value> parse(std::string_view text, Arena& arena) {
    rest_ = text;
    arena_ = &arena;
    pending_.clear();
    const std::optional<Value> value = read_value(0);
    skip_space();
    return rest_.empty() ? value : std::nullopt;
  }

 private:
  void skip_space() {
    while (take_one_of(" \t\r\n")) {
    }
  }
  bool take(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }
  bool take_one_of(std::string_view choices) {
    if (rest_.empty() || !std::ranges::contains(choices, rest_[0])) return false;
    rest_.remove_prefix(1);
    return true;
  }
  bool take_after_space(std::string_view word) {
    skip_space();
    return take(word);
  }
  bool take_digits() {
    const std::size_t before = rest_.size();
    while (!rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9') rest_.remove_prefix(1);
    return rest_.size() < before;
  }

  std::optional<Value> read_value(std::size_t depth) {
    if (take_after_space("\"")) return read_text();
    if (take("{")) return read_collection(true, depth + 1);
    if (take("[")) return read_collection(false, depth + 1);
    if (take("true")) return Value::of_bool(true);
    if (take("false")) return Value::of_bool(false);
    if (take("null")) return Value();
    return read_number();
  }

  std::optional<Value> read_collection(bool is_map, std::size_t depth) {
    if (depth >= kMaxNesting) return std::nullopt;
    const std::string_view close = is_map ? "}" : "]";
    const std::size_t start = pending_.size();
    while (!take_after_space(close)) {
      if (pending_.size() > start && !take(",")) return std::nullopt;
      if (is_map && !(take_after_space("\"") && keep(read_text()) && take_after_space(":")))
        return std::nullopt;
      if (!keep(read_value(depth))) return std::nullopt;
    }
    const Value collection = gather(is_map, std::span(pending_).subspan(start));
    pending_.resize(start);
    return collection;
  }

  bool keep(const std::optional<Value>& value) {
    if (value) pending_.push_back(*value);
    return value.has_value();
  }

  Value gather(bool is_map, std::span<const Value> values) {
    if (!is_map) return Value::of_list(arena_->copy_of(values));
    const std::span members(arena_->allocate<Member>(values.size() / 2), values.size() / 2);
    for (std::size_t i = 0; i < members.size(); ++i) members[i] = {values[2 * i], values[2 * i + 1]};
    return make_map(members);
  }

  std::optional<Value> read_number() {
    const std::string_view start = rest_;
    take("-");
    if (!take("0") && !take_digits()) return std::nullopt;
    const std::size_t left_after_whole = rest_.size();
    if (take(".") && !take_digits()) return std::nullopt;
    if (take_one_of("eE")) {
      take_one_of("+-");
      if (!take_digits()) return std::nullopt;
    }
    const std::string_view text = start.substr(0, start.size() - rest_.size());
    const Value number = parse_number(text);
    const bool is_huge_integer = left_after_whole == rest_.size() && number.kind() == Value::Kind::real;
    if (!number.is_null() && !is_huge_integer) return number;
    const bool is_tiny = std::strtod(std::string(text).c_str(), nullptr) == 0;
    return is_tiny ? Value::of_real(0) : copy(Value::of_text(text), *arena_);
  }

  std::optional<Value> read_text() {
    text_.clear();
    while (true) {
      const auto is_plain = [](unsigned char c) { return c >= ' ' && c < 0x80 && c != '"' && c != '\\'; };
      keep_bytes(std::ranges::find_if_not(rest_, is_plain) - rest_.begin());
      if (take("\"")) return copy(Value::of_text(text_), *arena_);
      if (take("\\")) {
        if (!read_escape()) return std::nullopt;
      } else if (const std::size_t bytes = rest_.empty() ? 0 : first_character(rest_).bytes; bytes > 1) {
        keep_bytes(bytes);
      } else {
        return std::nullopt;
      }
    }
  }

  void keep_bytes(std::size_t count) {
    text_ += rest_.substr(0, count);
    rest_.remove_prefix(count);
  }

  bool read_escape() {
    constexpr std::string_view kLetters = "\"\\/bfnrt";
    constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t";
    if (const std::size_t found = rest_.empty() ? std::string_view::npos : kLetters.find(rest_[0]);
        found != std::string_view::npos) {
      text_ += kMeanings[found];
      rest_.remove_prefix(1);
      return true;
    }
    const std::optional<char32_t> unit = take_code_unit("u");
    if (unit) append_character(*unit >= 0xd800 && *unit <= 0xdfff ? finish_pair(*unit) : *unit, text_);
    return unit.has_value();
  }

  char32_t finish_pair(char32_t high) {
    const std::string_view before = rest_;
    const char32_t low = take_code_unit("\\u").value_or(0);
    if (high < 0xdc00 && low >= 0xdc00 && low <= 0xdfff)
      return 0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00);
    rest_ = before;
    return kReplacementCharacter;
  }

  std::optional<char32_t> take_code_unit(std::string_view prefix) {
    std::uint16_t unit = 0;
    if (!take(prefix) || rest_.size() < 4) return std::nullopt;
    if (!parse_fully(rest_.substr(0, 4), unit, 16)) return std::nullopt;
    rest_.remove_prefix(4);
    return unit;
  }

  std::string_view rest_;
  Arena* arena_ = nullptr;
  std::vector<Value> pending_;  ///< What the open lists and maps hold so far.
  std::string text_;
};

bool may_repeat_a_key(std::span<const Member> members) {
  if (members.size() > kLongestScannedMap) return true;
  for (std::size_t i = 1; i < members.size(); ++i) {
    for (const Member& earlier : members.first(i)) {
      if (earlier.key.text() == members[i].key.text()) return true;
    }
  }
  return false;
}

}  // namespace

Value make_map(std::span<Member> members) {
  if (!may_repeat_a_key(members)) return Value::of_map(members);
  // Members move towards the end, where their keys then stay put for `seen` to point to.
  absl::flat_hash_set<std::string_view> seen;
  seen.reserve(members.size());
  std::size_t first_kept = members.size();
  for (std::size_t i = members.size(); i > 0; --i) {
    Member& place = members[first_kept - 1];
    place = members[i - 1];
    if (seen.insert(place.key.text()).second) --first_kept;
  }
  return Value::of_map(members.subspan(first_kept));
}

std::optional<Value> parse_json(std::string_view text, Arena& arena) {
  thread_local JsonParser parser;
  return parser.parse(text, arena);
}

Value expand(const Value& value, Arena& arena) {
  if (value.kind() != Value::Kind::json) return value;
  return parse_json(value.text(), arena).value_or(Value::of_map({}));
}

std::span<const Value> keys_of(const Value& object, Arena& arena) {
  return arena.copy_of(expand(object, arena).map() | std::views::transform(&Member::key));
}

}  // namespace weir
