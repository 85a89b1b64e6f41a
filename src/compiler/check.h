#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "compiler/checked_rules.h"

namespace weir {

/// Reads and checks files and folders as one rule set. Throws LoadError with every error found.
/// An entity type among `tables` that has no `where` gets one that no object satisfies.
CheckedRules check_rule_files(const std::vector<std::filesystem::path>& paths,
                              const std::vector<std::string>& tables = {});
/// The same for the text of one file.
CheckedRules check_rule_text(std::string text, std::string name);

/// The first thing that needs a clock, such as "rule 'unpaid'", or empty if nothing does.
std::string first_clock_user(const CheckedRules& rules);

}  // namespace weir
