#include "cli/wording.h"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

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

std::string grouped(std::uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural) {
  if (count != 1 && !plural.empty()) return fmt::format("{} {}", grouped(count), plural);
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string listed(const std::vector<std::string>& names) {
  const std::size_t shown = std::min<std::size_t>(names.size(), 20);
  std::string result;
  for (std::size_t i = 0; i < shown; ++i) result += (i == 0 ? "" : ", ") + printable(names[i]);
  return shown == names.size() ? result
                               : fmt::format("{} and {} more", result, grouped(names.size() - shown));
}

void print_notice(const std::string& line) { std::cerr << line + '\n'; }

void print_warnings(const std::vector<Diagnostic>& warnings) {
  for (const Diagnostic& warning : warnings) std::cerr << to_string(warning);
}

}  // namespace weir
