#include "io/printable.h"

#include <fmt/core.h>

#include "core/unicode.h"

namespace weir {

std::string printable(std::string_view text, std::size_t most) {
  std::string result;
  for (; !text.empty() && most > 0; --most) {
    const auto [code, taken, valid] = first_character(text);
    const bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    // XML has no U+FFFE or U+FFFF.
    if (valid && !is_control && (code | 1) != 0xffff) {
      result += text.substr(0, taken);
    } else {
      for (const char byte : text.substr(0, taken))
        result += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
    text.remove_prefix(taken);
  }
  return text.empty() ? result : result + "...";
}

}  // namespace weir
