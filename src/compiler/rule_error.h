#pragma once

#include <string_view>

#include "compiler/checked_rules.h"
#include "weir/diagnostic.h"

namespace weir {

/// "rule 'NAME' PROBLEM", at the rule.
Diagnostic error_in_rule(const Rule& rule, std::string_view problem);

}  // namespace weir
