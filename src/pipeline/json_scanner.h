#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "core/value.h"
#include "pipeline/json_number.h"
#include "weir/engine.h"

namespace weir {

/// An entry in simdjson's index of a text: the offset of a bracket, a colon, a comma, or the start of a
/// string or of any other value. Building the index has checked the UTF-8, the quotes, and that no string
/// holds a control character. Its last entry is the offset of the text's final newline.
using JsonToken = const std::uint32_t*;

/// Checks the rest of JSON's grammar over such an index, and makes values of only what is asked for.
/// Each reading call gives the token after what it read, or null if that is not valid or is nested too deep.
/// Every string of a line must be read, in order.
class JsonScanner {
 public:
  /// Takes values that need memory. The others point into the text.
  Arena& arena() { return arena_; }

  /// 64 readable bytes follow the text.
  void start_text(std::string_view text) {
    text_ = text;
    find_backslash(0);
  }
  /// Reading goes on from `token`, which is not before an earlier line's end.
  void start_line(JsonToken token, std::size_t line_end) {
    line_end_ = line_end;
    if (backslash_ < *token) [[unlikely]]
      find_backslash(*token);
  }
  /// Prepares to read from this token once more.
  void go_back(JsonToken token) {
    if (passed_backslash_ > *token) find_backslash(*token);
  }

  const char* at(JsonToken token) const { return text_.data() + *token; }
  /// Whether a string has no escape, and the next token follows its closing quote directly.
  bool is_plain_string(JsonToken token) const { return token[1] <= backslash_ && at(token + 1)[-1] == '"'; }

  /// `depth` counts the objects and lists around it. Sets `value` only if `kKeep`.
  template <bool kKeep>
  [[gnu::always_inline]] JsonToken read_value(JsonToken token, std::size_t depth, Value& value) {
    const char* const start = at(token);
    if (*start == '"') return read_string<kKeep>(token, value);
    if (*start > '9') {
      if (*start == 't') return read_word<kKeep>(token, "true", Value::of_bool(true), value);
      if (*start == 'f') return read_word<kKeep>(token, "false", Value::of_bool(false), value);
    } else if (read_plain_number<kKeep>(start, value) == at(token + 1)) [[likely]] {
      return token + 1;
    }
    return read_other<kKeep>(token, depth, value);
  }

  template <bool kKeep>
  [[gnu::always_inline]] JsonToken read_string(JsonToken token, Value& value) {
    if (kKeep ? !is_plain_string(token) : token[1] > backslash_) [[unlikely]]
      return read_odd_string<kKeep>(token, value);
    if (kKeep) value = Value::of_padded_text({at(token) + 1, token[1] - token[0] - 2});
    return token + 1;
  }

  /// `read_member` gets the token of each key, whose value is two tokens on, and reads them both.
  template <class ReadMember>
  [[gnu::always_inline]] JsonToken read_object(JsonToken token, std::size_t depth,
                                               const ReadMember& read_member) {
    return read_items(token, depth, '}', [&](JsonToken key) __attribute__((always_inline)) {
      return *at(key) == '"' && *at(key + 1) == ':' ? read_member(key) : nullptr;
    });
  }

 private:
  template <class ReadItem>
  [[gnu::always_inline]] JsonToken read_items(JsonToken token, std::size_t depth, char close,
                                              const ReadItem& read_item) {
    if (depth >= kMaxDepth || *token >= line_end_) return nullptr;
    if (*at(token + 1) == close) return token + 2;
    do {
      token = read_item(token + 1);
      if (token == nullptr) [[unlikely]]
        return nullptr;
    } while (*at(token) == ',');
    return *at(token) == close ? token + 1 : nullptr;
  }

  template <bool kKeep>
  [[gnu::always_inline]] JsonToken read_word(JsonToken token, std::string_view word, Value meaning,
                                             Value& value) const {
    if (kKeep) value = meaning;
    const bool is_word = std::memcmp(at(token), word.data(), word.size()) == 0;
    return is_word && is_end_of(token, at(token) + word.size()) ? token + 1 : nullptr;
  }

  bool is_end_of(JsonToken token, const char* end) const {
    return end == at(token + 1) || *end == ' ' || *end == '\t' || *end == '\r';
  }

  template <bool kKeep>
  JsonToken read_other(JsonToken token, std::size_t depth, Value& value);
  template <bool kKeep>
  JsonToken read_collection(JsonToken token, std::size_t depth, Value& value);
  template <bool kKeep>
  JsonToken read_odd_string(JsonToken token, Value& value);
  JsonToken read_in_full(JsonToken token, Value& value);

  void find_backslash(std::size_t from) { backslash_ = text_.find('\\', from); }

  std::string_view text_;
  std::size_t line_end_ = 0;
  std::size_t backslash_ = 0;         ///< The first that has not been read.
  std::size_t passed_backslash_ = 0;  ///< A place after the last that has.
  std::vector<Value> items_;          ///< What the open lists and objects hold so far.
  Arena arena_;
};

}  // namespace weir
