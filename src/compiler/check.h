#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "compiler/checked_rules.h"

namespace weir {

/// Reads and checks files and folders as one rule set. Throws LoadError with every error found.
/// An entity type among `tables` that has no `where` gets one that no object satisfies.
CheckedRules check_rule_files(const std::vector<std::filesystem::path>& paths,
                              const std::vector<std::string>& tables = {},
                              const std::string& sigma_mapping = {});
/// The same for the text of one file.
CheckedRules check_rule_text(std::string text, const std::string& name);
/// The same for a CheckedRules::source.
CheckedRules check_rule_source(std::string_view source);

/// The first thing that needs a clock, such as "rule 'unpaid'", or empty if nothing does.
std::string first_clock_user(const CheckedRules& rules);

}  // namespace weir
