#pragma once

#include <string>

#include "rules/definitions.h"
#include "rules/rule_source.h"

namespace weir {

/// The setting of a RuleSource that overrides the rule files' choice of a mapping.
inline constexpr const char* kSigmaMappingSetting = "sigma_mapping";

/// Turns the set's Sigma documents into types and rules, after its own.
void add_sigma_rules(RuleSetDefinition& set, RuleSource& source, Diagnostics& diagnostics);

}  // namespace weir
