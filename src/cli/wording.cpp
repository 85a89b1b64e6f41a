#include "cli/wording.h"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

namespace weir {

std::string grouped(std::uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string counted(std::uint64_t count, std::string_view noun) {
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
