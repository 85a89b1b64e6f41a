#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/printable.h"
#include "weir/diagnostic.h"

// Text for people at a terminal.

namespace weir {

/// 1,234,567.
std::string grouped(std::uint64_t count);
/// "1 rule", "1,200 rules".
std::string counted(std::uint64_t count, std::string_view noun);
/// "a, b, c", with only the number of those after the twentieth.
std::string listed(const std::vector<std::string>& names);

// These write to stderr.
void print_notice(const std::string& line);
void print_warnings(const std::vector<Diagnostic>& warnings);

}  // namespace weir
