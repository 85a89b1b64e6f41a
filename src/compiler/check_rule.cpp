#include "compiler/check_rule.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace weir {
namespace {

using Kind = Condition::Kind;
using Binding = Names::Binding;

template <class T>
std::optional<T> value_if_given(const std::optional<Located<T>>& option) {
  return option.transform([](const Located<T>& given) { return given.value; });
}

ExprPtr labelled(std::string label, std::vector<ExprPtr> parts) {
  std::erase(parts, nullptr);
  return make_expr(Op::list, std::move(parts), std::move(label));
}

ExprPtr tree_of(const ExprDefinition& written) {
  if (written.parts.empty()) return written.parsed;
  std::string keys;
  for (const YamlEntry& entry : written.source.entries) keys.append(entry.key.text) += '\n';
  return labelled(std::move(keys), {std::from_range, written.parts | std::views::transform(tree_of)});
}

ExprPtr tree_of_condition(const ConditionDefinition& written) {
  std::vector<ExprPtr> parts{written.where ? tree_of(*written.where) : nullptr};
  if (written.next) parts.push_back(labelled("next", {tree_of(written.next->value)}));
  for (const auto& [key, boundary] : {std::pair("since ", &written.since), {"until ", &written.until}}) {
    if (!*boundary) continue;
    const auto& [type, where] = (*boundary)->value;
    parts.push_back(labelled(key + type.value, {where ? tree_of(*where) : nullptr}));
  }
  for (const auto& [key, named] :
       {std::pair("by ", &written.by), {"compute ", &written.compute}, {"let ", &written.values}}) {
    for (const auto& [name, expr] : *named) parts.push_back(labelled(key + name.value, {tree_of(expr)}));
  }
  return labelled(
      fmt::format("{} {} {} {} {} {} as {}", static_cast<int>(written.kind),
                  value_if_given(written.last).value_or(0), value_if_given(written.every).value_or(0),
                  value_if_given(written.nearest).value_or(0), value_if_given(written.current).value_or(true),
                  written.type.value, value_if_given(written.as).value_or("")),
      std::move(parts));
}

class RuleChecker {
 public:
  RuleChecker(const RuleDefinition& written, CheckContext& context)
      : written_(written), context_(context), names_(context, &written) {}

  Rule check() {
    rule_ = {.name = written_.name.value,
             .title = written_.title,
             .position = to_string(written_.name.position),
             .salience = written_.salience,
             .labels = written_.labels,
             .within = value_if_given(written_.within),
             .group = value_if_given(written_.group).value_or(""),
             .each_update = value_if_given(written_.each_update).value_or(false)};
    rule_.as_written =
        labelled("when", {std::from_range, written_.conditions | std::views::transform(tree_of_condition)});
    outline_conditions();
    if (kind_is_certain()) {
      check_rule_shape(written_, rule_, context_);
      if (!rule_.trigger) no_clock_ = "a state rule's conditions; use `for`, or a `ttl` on the type";
    }
    for (std::size_t i = 0; i < rule_.conditions.size(); ++i) resolve_condition(static_cast<int>(i));
    if (written_.hold) rule_.hold = resolve_wait(written_.hold->value, "for");
    if (written_.suppress) {
      rule_.suppress = {.duration = written_.suppress->value.duration};
      for (const ExprDefinition& by : written_.suppress->value.by)
        rule_.suppress->by.push_back(names_.resolve(by, {}));
    }
    check_actions(written_, rule_, names_, context_);
    return std::move(rule_);
  }

 private:
  /// All that needs no expression, and so the trigger.
  void outline_conditions() {
    for (const ConditionDefinition& written : written_.conditions) {
      Condition condition{.kind = written.kind,
                          .as = value_if_given(written.as).value_or(""),
                          .type = written.reads_facts() ? context_.find_type(written.type) : 0,
                          .last = value_if_given(written.last),
                          .nearest = value_if_given(written.nearest).value_or(0),
                          .every = value_if_given(written.every),
                          .current = value_if_given(written.current).value_or(true),
                          .position = to_string(written.position)};
      const bool matches_event = condition.kind == Kind::match && condition.type != kUnknownType &&
                                 !context_.checked.types[condition.type].is_entity;
      if (!rule_.trigger && (matches_event || condition.every))
        rule_.trigger = static_cast<int>(rule_.conditions.size());
      rule_.conditions.push_back(std::move(condition));
    }
  }

  bool kind_is_certain() const {
    return !written_.damaged && std::ranges::all_of(rule_.conditions, [&](const Condition& condition) {
      return !condition.reads_facts() || context_.is_certain(condition.type);
    });
  }

  void resolve_condition(int index) {
    const ConditionDefinition& written = written_.conditions[static_cast<std::size_t>(index)];
    Condition& condition = rule_.conditions[static_cast<std::size_t>(index)];
    const Place value_place{.no_clock = no_clock_, .is_value = true};
    Binding binding{.kind = Binding::Kind::value, .name = condition.as, .condition = index};
    if (condition.kind == Kind::test) {
      condition.where = names_.resolve_condition(written.where, {.no_clock = no_clock_});
    } else if (condition.kind == Kind::let) {
      for (const auto& [name, expr] : written.values) {
        condition.values.push_back({name.value, names_.resolve(expr, value_place)});
        names_.bind({Binding::Kind::value, name.value, index}, name.position);
      }
    } else if (condition.kind == Kind::each) {
      condition.values.push_back({condition.as.empty() ? "element" : condition.as,
                                  names_.resolve(*written.where, {.no_clock = no_clock_})});
    } else {
      resolve_fact_condition(written, condition);
      binding.kind = condition.kind == Kind::aggregate ? Binding::Kind::aggregate : Binding::Kind::fact;
      binding.type = condition.type;
      if (condition.kind == Kind::aggregate) {
        binding.outputs = check_aggregate(written, condition, names_, context_.diagnostics);
      }
    }
    if (written.as) names_.bind(std::move(binding), written.as->position);
  }

  void resolve_fact_condition(const ConditionDefinition& written, Condition& condition) {
    Place place{.fact = condition.type, .no_clock = no_clock_};
    if (condition.kind == Kind::match) place.fact_name = condition.as;
    condition.where = names_.resolve_condition(written.where, place);
    if (written.next) condition.next = resolve_wait(written.next->value, "next");
    if (written.since) condition.since = resolve_boundary(written.since->value, "since");
    if (written.until) condition.until = resolve_boundary(written.until->value, "until");
  }

  Boundary resolve_boundary(const BoundaryDefinition& written, std::string_view key) {
    const TypeId type = context_.find_type(written.type);
    if (type != kUnknownType && context_.checked.types[type].is_entity) {
      context_.diagnostics.error(
          written.type.position,
          fmt::format("`{}` needs an event type, and `{}` is an entity; declare a type with "
                      "the same `where` and no `key`",
                      key, written.type.value));
    }
    return {type, names_.resolve_condition(written.where, {.fact = type, .no_clock = no_clock_})};
  }

  ExprPtr resolve_wait(const ExprDefinition& written, std::string_view key) {
    ExprPtr wait = names_.resolve(written, {});
    if (wait->op == Op::constant && !to_duration(wait->value())) {
      context_.diagnostics.error(
          written.source.position,
          fmt::format("`{}` must give a duration such as 5m, or a number of seconds", key));
    }
    return wait;
  }

  const RuleDefinition& written_;
  CheckContext& context_;
  Names names_;
  Rule rule_;
  std::string_view no_clock_;
};

}  // namespace

void check_rule(const RuleDefinition& written, CheckContext& context) {
  context.checked.rules.push_back(RuleChecker(written, context).check());
}

}  // namespace weir
