#include <fmt/format.h>

#include <algorithm>

#include "compiler/check_rule.h"

namespace weir {
namespace {

class ShapeChecker {
 public:
  ShapeChecker(const RuleDefinition& written, const Rule& rule, CheckContext& context)
      : written_(written), rule_(rule), context_(context) {}

  void check() {
    for (std::size_t i = 0; i < rule_.conditions.size(); ++i) check_condition(i);
    if (rule_.trigger) {
      check_event_options();
    } else {
      refuse(written_.within, "within", kEventRulesOnly);
      refuse(written_.group, "group", kEventRulesOnly);
    }
  }

 private:
  static constexpr std::string_view kEventRulesOnly =
      "is for event rules, and this is a state rule: it has no `match` on an event type";

  template <class T>
  void refuse(const std::optional<Located<T>>& option, std::string_view key, std::string_view why) {
    if (option) context_.diagnostics.error(option->position, fmt::format("`{}` {}", key, why));
  }

  void refuse_windows(const ConditionDefinition& condition, std::string_view why) {
    refuse(condition.last, "last", why);
    refuse(condition.since, "since", why);
    refuse(condition.next, "next", why);
    refuse(condition.until, "until", why);
    refuse(condition.nearest, "nearest", why);
    refuse(condition.current, "current", why);
  }

  void check_condition(std::size_t index) {
    const ConditionDefinition& condition = written_.conditions[index];
    if (condition.kind == ConditionDefinition::Kind::each && !rule_.trigger) {
      context_.diagnostics.error(
          condition.position,
          fmt::format("`each` {}; use `exists`, `all` or `in` on the list", kEventRulesOnly));
    }
    if (!condition.reads_facts()) return;
    if (context_.checked.types[rule_.conditions[index].type].is_entity) {
      const std::string why = fmt::format(
          "is for events, and `{}` is an entity (it has a `key`): a condition sees "
          "those that exist at the moment",
          condition.type.value);
      refuse_windows(condition, why);
      refuse(condition.every, "every", why);
    } else if (condition.every) {
      if (index > 0) refuse(condition.every, "every", "can be only on the first condition; use `last` here");
      if (index == 0)
        refuse_windows(condition, "does not go with `every`, whose windows are the whole scope");
    } else if (rule_.trigger == static_cast<int>(index)) {
      refuse_windows(condition,
                     "does not go on the first `match` of an event, which is the rule's trigger and takes "
                     "no scope; to look at past events, use `exists` or `aggregate`");
    } else {
      check_event_scope(condition, static_cast<int>(index));
    }
  }

  void check_event_scope(const ConditionDefinition& condition, int index) {
    const bool may_wait = rule_.trigger && index > *rule_.trigger;
    if (!condition.last && !condition.next && !condition.since && !condition.until) {
      context_.diagnostics.error(
          condition.position,
          fmt::format("`{}` is an event, so the condition needs a scope, such as `last: 5m`{}",
                      condition.type.value, may_wait ? " or `next: 5m`" : ""));
      return;
    }
    if (!condition.last) refuse(condition.since, "since", "needs `last`, which says how far to look back");
    if (!rule_.trigger) {
      refuse(condition.next, "next", fmt::format("{}; to wait, use `for` on the rule", kEventRulesOnly));
      refuse(condition.until, "until", kEventRulesOnly);
      refuse(condition.current, "current", kEventRulesOnly);
      return;
    }
    if (!condition.next)
      refuse(condition.until, "until", "needs `next`, which says how long to wait at most");
    if (!condition.last)
      refuse(condition.current, "current", "needs `last`; `next` never takes the event at the moment");
    if (!may_wait) {
      refuse(condition.next, "next",
             "cannot be above the rule's trigger; move this below the first `match` of an event");
    } else if (!condition.by.empty()) {
      refuse(condition.next, "next", "does not go with `by`; pick one group in `where`, or use `every`");
    }
  }

  void check_event_options() {
    const std::string state_only = fmt::format(
        "is for state rules, and this is an event rule: it fires once for each {}",
        rule_.conditions[static_cast<std::size_t>(*rule_.trigger)].every
            ? "window"
            : fmt::format("`{}`", written_.conditions[static_cast<std::size_t>(*rule_.trigger)].type.value));
    refuse(written_.hold, "for", state_only + "; to wait, use `next` in a condition");
    refuse(written_.each_update, "fire", state_only);
    refuse(written_.clear, "clear", state_only);
    const bool waits =
        std::ranges::any_of(written_.conditions, [](const auto& one) { return one.next.has_value(); });
    if (waits) {
      refuse(written_.group, "group",
             "does not go with `next`: the rules of a group are decided at their trigger");
    } else if (rule_.conditions.front().every) {
      refuse(written_.group, "group",
             "does not go with `every`: the rules of a group share a triggering event");
    }
    if (!waits && written_.within) {
      context_.diagnostics.warning(
          written_.within->position,
          "`within` limits waits, and no condition has `next`; to look back, use `last`");
    }
  }

  const RuleDefinition& written_;
  const Rule& rule_;
  CheckContext& context_;
};

}  // namespace

void check_rule_shape(const RuleDefinition& written, const Rule& rule, CheckContext& context) {
  ShapeChecker(written, rule, context).check();
}

}  // namespace weir
