#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "compiler/joins.h"

namespace weir {

/// Which workers get the facts that a condition reads.
struct Placement {
  enum class Kind : std::uint8_t {
    copied,    ///< All of them.
    keyed,     ///< The one that owns the value of `key`.
    one,       ///< Number `home`, modulo the number of workers.
    anywhere,  ///< Any one: the one that has it at hand.
  };

  Kind kind = Kind::copied;
  ExprPtr key;  ///< Over kThis.
  /// The key is a list, and each element goes to its owner.
  bool by_element = false;
  std::uint32_t home = 0;
};

struct ClausePlan {
  Clause clause;
  Placement facts;
  Placement since;
  Placement until;
};

struct RulePlan {
  std::uint32_t unit = 0;
  bool split = false;              ///< Whether its matches are divided among the workers.
  std::string reason;              ///< Why not, for people.
  std::vector<ExprPtr> key_terms;  ///< If so, every way to write the value that divides them.
  std::vector<ClausePlan> clauses;
};

/// Rules that must run side by side: they share a rule-written entity, a cycle of inserts or a `group`.
struct Unit {
  std::vector<RuleId> rules;
  std::uint32_t stage = 0;
  std::uint32_t home = 0;  ///< The worker of a unit that is not split.
  /// The entity types that its rules write, and where those live.
  std::map<TypeId, Placement> written;
};

/// How a rule set is divided among any number of workers.
struct Plan {
  /// The stage of rules that keep no state, read no entity and only emit. Nothing feeds it or is fed by it.
  static constexpr std::uint32_t kStatelessStage = 0;

  std::vector<RulePlan> rules;
  std::vector<Unit> units;
  /// Inserted events cross only to later stages.
  std::uint32_t stages = 1;
  std::vector<bool> rule_made;  ///< By type.

  const Unit& unit_of(RuleId rule) const { return units[rules[rule].unit]; }
};

Plan make_plan(const CheckedRules& rules);

}  // namespace weir
