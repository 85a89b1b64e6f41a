#pragma once

#include <cstddef>
#include <string_view>

namespace weir {

/// Up to and with the first newline.
inline std::string_view first_line(std::string_view lines) { return lines.substr(0, lines.find('\n') + 1); }

/// The bytes up to and with the last newline.
inline std::size_t whole_lines_size(std::string_view bytes) { return bytes.rfind('\n') + 1; }

/// Removes the first line from text that ends with a newline, and gives it without one.
inline std::string_view take_line(std::string_view& lines) {
  const std::string_view line = lines.substr(0, lines.find('\n'));
  lines.remove_prefix(line.size() + 1);
  return line;
}

}  // namespace weir
