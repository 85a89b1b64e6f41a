#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "compiler/plan.h"

namespace weir {

/// Choices that the rules of a unit must agree on, with the answers that are still possible: the field that
/// a rule-written type is keyed by, and the key of a group's triggers. Answers are signatures.
using Agreement = std::map<std::string, std::set<std::string>>;

/// The name of a written type's entry in an Agreement.
std::string agreement_name(TypeId type);

/// One way to divide a rule's matches among workers: by a value that is the same throughout a match.
struct Split {
  /// For each clause, the keys that would bring its facts to the match's worker. None means copying them.
  struct Keys {
    std::vector<Placement> facts;
    std::vector<Placement> since;
    std::vector<Placement> until;
  };

  std::vector<Keys> clauses;
  std::vector<ExprPtr> terms;  ///< Every way to write that value.
  Agreement needs;
  int score = 0;  ///< Higher if less is copied.
};

struct Splits {
  std::vector<Split> options;  ///< Best first.
  std::string obstacle;        ///< Why there are none.
};

/// Every safe split of a rule. `local` are the types that its own unit writes and must find in place.
Splits find_splits(const CheckedRules& rules, const Rule& rule, const std::vector<Clause>& clauses,
                   const std::set<TypeId>& local);

/// How an Agreement names a placement.
std::string agreement_answer(const Placement& placement);

}  // namespace weir
