#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "compiler/checked_rules.h"

namespace weir {

/// A point in a rule that matches get to, and the rule that emits a record whenever one does. Its `data` has
/// what the match has bound, by condition: "v2" is the value of condition 2, and "k2" what identifies it.
struct WhyProbe {
  std::string rule;
  std::vector<std::string> identity;  ///< The keys of `data` that tell one match from another.
  std::vector<std::size_t> bindings;  ///< The conditions that have a value in `data`.
};

/// A rule set in which one rule can be watched. Its facts and firings are those of the original.
struct ProbedRules {
  CheckedRules rules;
  /// Element i sees the matches that reach condition i. After those comes one for the matches that passed
  /// them all, and then, unless the rule is a definition, the rule itself, for those that fire. The first is
  /// absent if the first condition has no facts of its own to choose from.
  std::vector<std::optional<WhyProbe>> probes;
};

/// `where`, unless empty, is tested on the facts of the rule's trigger, or else of its first `match` or
/// `aggregate`. Throws UsageError if it is wrong.
ProbedRules add_probes(const CheckedRules& rules, const Rule& rule, const std::string& where);

/// The name by which later conditions know this one's fact or result.
std::string binding_name(const CheckedRules& rules, const Rule& rule, std::size_t condition);

}  // namespace weir
