#pragma once

#include <string>
#include <string_view>

#include "core/value.h"

// Text is UTF-8. A byte that is not counts as one character, and is kept as it is.

namespace weir {

inline constexpr char32_t kReplacementCharacter = 0xfffd;
inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

struct Character {
  char32_t code = kReplacementCharacter;
  std::size_t bytes = 1;
  bool valid = false;
};

/// `text` is not empty.
Character first_character(std::string_view text);
void append_character(char32_t code, std::string& out);

std::size_t count_characters(std::string_view text);
/// The bytes that the first `count` characters take, or all if there are fewer.
std::size_t skip_characters(std::string_view text, std::size_t count);

/// These point into `text` or the arena. Each character maps to one, whatever its neighbours.
std::string_view to_lower(std::string_view text, Arena& arena);
std::string_view to_upper(std::string_view text, Arena& arena);
/// Lower case, in which letters with one upper case are one letter, such as the two small sigmas.
/// 16 bytes may be read from its start.
std::string_view fold_case(std::string_view text, Arena& arena);

/// Without the Unicode white space at either end.
std::string_view trim_space(std::string_view text);

}  // namespace weir
