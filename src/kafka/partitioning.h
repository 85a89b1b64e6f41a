#pragma once

#include <set>
#include <string>
#include <vector>

#include "compiler/splits.h"

namespace weir {

/// Which units have the facts of a type.
struct Whereabouts {
  enum class Kind : std::uint8_t {
    rule_made,   ///< No topic has them. Only for what `Partitioning` is told.
    everywhere,  ///< Each has them all.
    divided,     ///< Each fact is in one.
  };

  Kind kind = Kind::rule_made;
  std::set<std::string> keys;  ///< The paths of the fields that hold the value which chose a fact's unit.
};

/// Works out which rules find all that they need within one unit.
class Partitioning {
 public:
  enum class Verdict : std::uint8_t {
    fits,
    needs_another_key,
    fires_everywhere,  ///< It acts on nothing but what every unit has.
    writes_broadcast,  ///< It would change only its own unit's copy.
  };

  /// `input` says, by type, where the sources put its facts.
  Partitioning(const CheckedRules& rules, std::vector<Whereabouts> input);

  Verdict judge(RuleId id) const;
  /// The path of a field by which the rule could be divided. Empty if there is none.
  std::string better_key(RuleId id) const;
  /// What stands in the way of every key. Empty if some key would do.
  const std::string& obstacle(RuleId id) const { return shapes_[id].splits.obstacle; }
  const Whereabouts& whereabouts(TypeId type) const { return types_[type]; }

 private:
  struct Shape {
    Rule rule;  ///< Without its `group`: the rules of one have the same trigger, and so the same unit.
    std::vector<Clause> clauses;
    Splits splits;
  };

  void find_shared_types();
  void find_written_keys();
  std::set<std::string> keys_written(const Shape& shape, TypeId type) const;
  bool reads_only_shared(const Rule& rule) const;
  bool is_shared(TypeId type) const { return types_[type].kind == Whereabouts::Kind::everywhere; }
  bool is_at_hand(TypeId type, const std::vector<Placement>& keys) const;
  bool fits(const Shape& shape, const Split& split) const;
  std::string answer_for(TypeId type, const std::string& path) const;

  const CheckedRules& rules_;
  std::vector<Whereabouts> input_;
  std::vector<Whereabouts> types_;
  std::vector<Shape> shapes_;
};

}  // namespace weir
