#pragma once

#include <deque>
#include <exception>
#include <unordered_map>
#include <vector>

#include "compiler/checked_rules.h"
#include "expr/evaluator.h"

// The brute-force evaluator follows docs/language.md word for word. It keeps every event and has no index,
// and shares only values and expressions with the engine.

namespace weir::oracle {

/// A rule set did more work than a random example is worth.
class OverBudget : public std::exception {};

struct Fact {
  TypeId type = 0;
  Value object;             ///< As it prints.
  Value fields;             ///< The same, as a map.
  Time own_time = kNoTime;  ///< `time(fact)`.
  Time entered = 0;         ///< The clock when it arrived or was written.
  std::uint64_t age = 0;    ///< An event's step, or the number of an entity's write.
};
/// Oldest first.
using Facts = std::vector<const Fact*>;

/// What passing one condition gave.
struct Binding {
  const Fact* fact = nullptr;
  std::vector<std::pair<std::string_view, Value>> outputs;
};

struct Match {
  const Rule* rule = nullptr;
  std::vector<Binding> bindings;  ///< One for each condition passed so far.
  std::vector<std::uint64_t> ages;
  Time triggered = 0;

  const Condition& condition() const { return rule->conditions[bindings.size()]; }
};

/// Working memory, the clock, and the values of expressions against them. Frees nothing until it dies.
class World {
 public:
  World(const CheckedRules& checked, std::uint64_t work_budget)
      : rules(checked), facts(checked.types.size()), work_left_(work_budget) {}

  Value evaluate(const ExprPtr& expr, const Match& match, const Fact* in_hand = nullptr,
                 const Fact* old = nullptr);
  /// An absent expression holds.
  bool holds(const ExprPtr& expr, const Match& match, const Fact* in_hand = nullptr);
  Value evaluate_map(const std::vector<NamedExpr>& values, const Match& match, const Fact* old = nullptr);

  Value list_of(const std::vector<Value>& items);
  Value map_of(const std::vector<Member>& members);

  /// A list, or null if a key field is.
  Value key_of(TypeId type, const Value& fields);
  const Fact* find_entity(TypeId type, const Value& key);
  void remove_entity(TypeId type, const Value& key);
  void write_entity(Fact fact);
  const Fact* keep(const Fact& fact) { return &kept_.emplace_back(fact); }

  /// Counts one unit of work. Throws OverBudget.
  void spend();

  const CheckedRules& rules;
  Arena arena;
  std::vector<Facts> facts;  ///< By type: the present entities, and all events that ever came with a time.
  Time started = 0;
  Time clock = 0;
  std::uint64_t step = 0;

 private:
  struct Compiled {
    Evaluator evaluator;
    std::vector<Reference> references;
  };

  Value read(const Reference& reference, const Match& match, const Fact* in_hand, const Fact* old);

  std::unordered_map<const Expr*, Compiled> compiled_;
  std::vector<Value> registers_;
  std::deque<Fact> kept_;
  std::uint64_t writes_ = 0;
  std::uint64_t work_left_;
};

}  // namespace weir::oracle
