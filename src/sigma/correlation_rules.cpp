#include "sigma/correlation_rules.h"

#include <fmt/core.h>

#include <algorithm>

#include "sigma/trees.h"

namespace weir {
namespace {

using Measure = SigmaCorrelation::Kind;

ExprPtr is_step(std::size_t step) {
  return tree::compare(Op::equal, tree::read("this", "step"), tree::integer(step));
}

/// One object that matches two rules is not one after the other.
ExprPtr is_other_event(const std::string& binding) {
  const auto same = [&](const char* function, const char* path) {
    return tree::compare(Op::equal, tree::call(function, {tree::read("this", path)}),
                         tree::call(function, {tree::read(binding, path)}));
  };
  return tree::negation(tree::all_of({same("time", ""), same("asText", "event")}));
}

// A run is members whose steps rise. Each member is passed on with the latest time at which a run of each
// length that ends in it starts, worked out from those before it. So no member is read twice.

std::string run_start_key(std::size_t length) { return fmt::format("start{}", length); }
std::string latest_start_key(std::size_t step, std::size_t length) {
  return fmt::format("step{}start{}", step, length);
}

ExprPtr only_if(ExprPtr test, ExprPtr value) {
  return make_expr(Op::conditional, {std::move(test), std::move(value), make_constant(Value())});
}

ExprPtr run_start(std::size_t length, std::size_t steps) {
  if (length == 1) return tree::call("time", {tree::read(kLastMember)});
  std::vector<ExprPtr> starts;
  for (std::size_t step = length - 2; step + 1 < steps; ++step) {
    starts.push_back(only_if(tree::compare(Op::greater, tree::read(kLastMember, "step"), tree::integer(step)),
                             tree::read("runs", latest_start_key(step, length - 1))));
  }
  return tree::call("max", std::move(starts));
}

}  // namespace

std::string carried_key(std::size_t index) { return fmt::format("f{}", index); }

SigmaCorrelationShape::SigmaCorrelationShape(const SigmaCorrelation& correlation,
                                             const std::vector<std::string>& carried, std::string member_type,
                                             const SourcePosition& position)
    : correlation_(correlation),
      carried_(carried),
      member_type_(std::move(member_type)),
      position_(position) {}

bool SigmaCorrelationShape::waits_for_end() const {
  const auto has_ceiling = [](const SigmaCorrelation::Limit& limit) { return limit.op < Op::greater; };
  return correlation_.kind != Measure::value_avg && correlation_.kind != Measure::value_percentile &&
         std::ranges::any_of(correlation_.limits, has_ceiling);
}

bool SigmaCorrelationShape::tracks_runs() const {
  return correlation_.kind == Measure::temporal_ordered && !is_sequence() && !waits_for_end();
}

std::string_view SigmaCorrelationShape::first_stage_role() const {
  if (waits_for_end()) return "timespan";
  return tracks_runs() ? "order" : "";
}

RuleDefinition SigmaCorrelationShape::first_stage(const std::string& type) const {
  RuleDefinition rule{.conditions = {trigger(member_type_)}};
  ActionDefinition insert{
      .kind = ActionDefinition::Kind::insert, .position = position_, .target = {type, position_}};
  const auto pass_on = [&](const std::string& key) {
    insert.values.push_back(tree::named(key, tree::read(kLastMember, key), position_));
  };
  pass_on("event");
  pass_on("step");
  for (std::size_t i = 0; i < carried_.size(); ++i) pass_on(carried_key(i));
  if (waits_for_end()) {
    rule.suppress = once_per_timespan();  // Only a group's first member opens a timespan.
  } else {
    rule.conditions.push_back(latest_starts(type));
    const std::size_t steps = correlation_.rules.size();
    for (std::size_t length = 1; length <= steps; ++length)
      insert.values.push_back(tree::named(run_start_key(length), run_start(length, steps), position_));
  }
  rule.then = {std::move(insert)};
  return rule;
}

ConditionDefinition SigmaCorrelationShape::latest_starts(const std::string& type) const {
  ConditionDefinition condition = aggregate("runs", {});
  condition.type.value = type;
  condition.compute.clear();
  for (std::size_t step = 0; step + 1 < correlation_.rules.size(); ++step) {
    for (std::size_t length = 1; length <= step + 1; ++length) {
      const ExprPtr start = only_if(is_step(step), tree::read("this", run_start_key(length)));
      condition.compute.push_back(
          tree::named(latest_start_key(step, length), tree::call("max", {start}), position_));
    }
  }
  return condition;
}

ExprPtr SigmaCorrelationShape::longest_run() const {
  const ExprPtr earliest =
      make_expr(Op::subtract, {tree::call("time", {tree::read(kLastMember)}),
                               make_constant(Value::of_duration(correlation_.timespan))});
  std::vector<ExprPtr> lengths;
  for (std::size_t length = 1; length <= correlation_.rules.size(); ++length) {
    const ExprPtr is_recent =
        tree::compare(Op::greater, tree::read(kLastMember, run_start_key(length)), earliest);
    lengths.push_back(only_if(is_recent, tree::integer(length)));
  }
  return tree::call("max", std::move(lengths));
}

bool SigmaCorrelationShape::is_sequence() const {
  return correlation_.kind == Measure::temporal_ordered && correlation_.limits.empty();
}

ExprPtr SigmaCorrelationShape::carried(const std::string& binding, const std::string& field) const {
  return tree::read(
      binding, carried_key(static_cast<std::size_t>(std::ranges::find(carried_, field) - carried_.begin())));
}

std::vector<ExprPtr> SigmaCorrelationShape::group_key(const std::string& binding) const {
  std::vector<ExprPtr> key;
  for (std::size_t i = 0; i < std::max<std::size_t>(correlation_.group_by.size(), 1); ++i)
    key.push_back(tree::call("caseless", {tree::read(binding, carried_key(i))}));
  return key;
}

/// What a `field` gives to the statistic. Of a list, a sum takes the total and the others the greatest.
ExprPtr SigmaCorrelationShape::measured(const std::string& binding) const {
  std::vector<ExprPtr> values;
  values.reserve(correlation_.fields.size());
  for (const std::string& field : correlation_.fields) values.push_back(carried(binding, field));
  const bool is_share = correlation_.kind == Measure::value_percentile && correlation_.percentile.is_null();
  if (correlation_.kind == Measure::value_count || is_share)
    return tree::call("caseless",
                      {values.size() == 1 ? values.front() : make_expr(Op::list, std::move(values))});
  return tree::call(correlation_.kind == Measure::value_sum ? "sum" : "max",
                    {tree::call("asNumber", std::move(values))});
}

std::vector<ExprPtr> SigmaCorrelationShape::member_tests() const {
  std::vector<ExprPtr> tests{tree::negation(tree::read("this", "stale"))};
  if (!correlation_.is_temporal()) tests.push_back(tree::negation(tree::read("this", "repeat")));
  if (correlation_.fields.size() == 1) tests.push_back(tree::call("has", {measured("this")}));
  for (const std::string& field : correlation_.fields)
    tests.push_back(tree::call("has", {carried("this", field)}));
  return tests;
}

ExprPtr SigmaCorrelationShape::statistic() const {
  const ExprPtr step = tree::read("this", "step");
  switch (correlation_.kind) {
    case Measure::value_count:
      return tree::call("distinct", {measured("this")});
    case Measure::temporal:
      return tree::call("distinct", {step});
    case Measure::temporal_ordered:
      return tree::call("collect", {step});
    case Measure::value_sum:
      return tree::call("sum", {measured("this")});
    case Measure::value_avg:
      return tree::call("avg", {measured("this")});
    default:
      if (correlation_.percentile.is_null()) return tree::call("count", {});
      return tree::call("percentile", {measured("this"), make_constant(correlation_.percentile)});
  }
}

ExprPtr SigmaCorrelationShape::value() const {
  if (is_sequence()) return tree::integer(correlation_.rules.size());
  if (tracks_runs()) return longest_run();
  ExprPtr result = tree::read("members", "value");
  if (correlation_.kind == Measure::temporal_ordered) return tree::call("longestRise", {result});
  if (correlation_.kind != Measure::value_percentile || !correlation_.percentile.is_null()) return result;
  return make_expr(Op::divide,
                   {make_expr(Op::multiply, {tree::integer(100), tree::read("alike", "value")}), result});
}

ExprPtr SigmaCorrelationShape::group() const {
  std::vector<ExprPtr> members;
  for (const std::string& field : correlation_.group_by) {
    members.push_back(tree::text(field));
    members.push_back(carried(kLastMember, field));
  }
  return make_expr(Op::map, std::move(members));
}

/// With the members of the group of `joined`, or, if that is empty, with those that are in some group.
ConditionDefinition SigmaCorrelationShape::on_members(ConditionDefinition::Kind kind, const std::string& as,
                                                      std::vector<ExprPtr> tests,
                                                      const std::string& joined) const {
  tests.append_range(member_tests());
  for (const ExprPtr& part : group_key("this")) {
    tests.push_back(joined.empty() ? tree::call("has", {part})
                                   : tree::compare(Op::equal, part, tree::on_binding(part, joined)));
  }
  return {.kind = kind,
          .position = position_,
          .as = WrittenName{as, position_},
          .type = {member_type_, position_},
          .where = tree::placed(tree::all_of(std::move(tests)), position_)};
}

ConditionDefinition SigmaCorrelationShape::trigger(const std::string& type) const {
  ConditionDefinition condition = on_members(ConditionDefinition::Kind::match, kLastMember, {}, "");
  condition.type.value = type;
  return condition;
}

ConditionDefinition SigmaCorrelationShape::aggregate(const std::string& as,
                                                     std::vector<ExprPtr> tests) const {
  ConditionDefinition condition =
      on_members(ConditionDefinition::Kind::aggregate, as, std::move(tests), kLastMember);
  condition.compute.push_back(tree::named("value", statistic(), position_));
  // The member that opened a timespan came just before its trigger, at the same instant.
  condition.last = {waits_for_end() ? 1 : correlation_.timespan, position_};
  if (waits_for_end())
    condition.next = {tree::placed(make_constant(Value::of_duration(correlation_.timespan)), position_),
                      position_};
  return condition;
}

std::vector<ConditionDefinition> SigmaCorrelationShape::sequence() const {
  std::vector<ConditionDefinition> steps;
  std::string previous;
  for (std::size_t step = 0; step < correlation_.rules.size(); ++step) {
    const std::string as = step + 1 == correlation_.rules.size() ? kLastMember : fmt::format("step{}", step);
    std::vector<ExprPtr> tests{is_step(step)};
    if (step > 0) tests.push_back(is_other_event(previous));
    steps.push_back(on_members(ConditionDefinition::Kind::match, as, std::move(tests), previous));
    previous = as;
    if (step == 0) continue;
    steps.back().next = {tree::placed(make_constant(Value::of_duration(correlation_.timespan)), position_),
                         position_};
    steps.back().nearest = {1, position_};
  }
  return steps;
}

std::vector<ConditionDefinition> SigmaCorrelationShape::conditions(const std::string& trigger_type) const {
  if (is_sequence()) return sequence();
  std::vector<ConditionDefinition> all{trigger(trigger_type)};
  if (!tracks_runs()) all.push_back(aggregate("members", {}));
  if (correlation_.kind == Measure::value_percentile && correlation_.percentile.is_null())
    all.push_back(aggregate("alike", {tree::compare(Op::equal, measured("this"), measured(kLastMember))}));
  std::vector<ExprPtr> tests;
  tests.reserve(correlation_.limits.size());
  for (const auto& [op, number] : correlation_.limits)
    tests.push_back(tree::compare(op, value(), make_constant(number)));
  if (tests.empty())
    tests.push_back(tree::compare(Op::equal, value(), tree::integer(correlation_.rules.size())));
  all.push_back({.kind = ConditionDefinition::Kind::test,
                 .position = position_,
                 .where = tree::placed(tree::all_of(std::move(tests)), position_)});
  return all;
}

Located<SuppressionDefinition> SigmaCorrelationShape::once_per_timespan() const {
  SuppressionDefinition suppression{.duration = correlation_.timespan};
  for (const ExprPtr& part : group_key(kLastMember)) suppression.by.push_back(tree::placed(part, position_));
  return {std::move(suppression), position_};
}

}  // namespace weir
