#pragma once

#include <optional>
#include <vector>

#include "compiler/check_names.h"

namespace weir {

/// Reports the scopes, conditions and options that do not suit the kind of rule. The types of `rule`'s
/// conditions and its trigger are set, and certain.
void check_rule_shape(const RuleDefinition& written, const Rule& rule, CheckContext& context);

/// Sets `then` and `clear`. `names` holds all the rule's bindings.
void check_actions(const RuleDefinition& written, Rule& rule, Names& names, CheckContext& context);

/// Sets `by` and `compute`, and gives their names in order.
std::vector<std::string> check_aggregate(const ConditionDefinition& written, Condition& condition,
                                         Names& names, Diagnostics& diagnostics);

}  // namespace weir
