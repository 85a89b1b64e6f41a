#pragma once

#include <string>
#include <vector>

#include "sigma/correlation.h"

// A rule that a correlation names inserts an event of the correlation's own type each time it matches. That
// **member** has `step`, the rule's place in the list; `repeat`, if an earlier rule of the list has counted
// the same object; `stale`, if the object has no time or came more than the timespan late; `event`, the
// object; and `f0`, `f1` and so on for the fields that are carried.

namespace weir {

/// The binding of the member that completes a correlation.
inline const std::string kLastMember = "last";

/// The key of a member that holds the carried field at `index`.
std::string carried_key(std::size_t index);

/// The conditions that a correlation comes to.
class SigmaCorrelationShape {
 public:
  /// `carried` starts with `group_by`, or with one constant if that is empty, and has `fields` too.
  SigmaCorrelationShape(const SigmaCorrelation& correlation, const std::vector<std::string>& carried,
                        std::string member_type, const SourcePosition& position);

  /// Whether more events could undo a match, so that a timespan is judged at its end.
  bool waits_for_end() const;
  /// Empty, unless a rule of this role must first turn members into the events that trigger the correlation.
  std::string_view first_stage_role() const;
  /// That rule. Its one action inserts a `type`.
  RuleDefinition first_stage(const std::string& type) const;
  /// They bind kLastMember.
  std::vector<ConditionDefinition> conditions(const std::string& trigger_type) const;
  /// One firing for each group and timespan.
  Located<SuppressionDefinition> once_per_timespan() const;
  /// Whether its conditions wait for one rule after another.
  bool is_sequence() const;

  /// What the limits were compared with.
  ExprPtr value() const;
  /// The `group-by` values, as a map.
  ExprPtr group() const;

 private:
  /// Whether it is enough that some of the rules come in order.
  bool tracks_runs() const;
  ConditionDefinition trigger(const std::string& type) const;
  ConditionDefinition latest_starts(const std::string& type) const;
  ExprPtr longest_run() const;
  ExprPtr carried(const std::string& binding, const std::string& field) const;
  std::vector<ExprPtr> group_key(const std::string& binding) const;
  std::vector<ExprPtr> member_tests() const;
  ExprPtr measured(const std::string& binding) const;
  ExprPtr statistic() const;
  ConditionDefinition on_members(ConditionDefinition::Kind kind, const std::string& as,
                                 std::vector<ExprPtr> tests, const std::string& joined) const;
  ConditionDefinition aggregate(const std::string& as, std::vector<ExprPtr> tests) const;
  std::vector<ConditionDefinition> sequence() const;

  const SigmaCorrelation& correlation_;
  const std::vector<std::string>& carried_;
  std::string member_type_;
  SourcePosition position_;
};

}  // namespace weir
