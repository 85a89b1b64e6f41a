#include "matcher.h"

#include <algorithm>

#include "aggregates.h"
#include "core/equality.h"

namespace weir::oracle {
namespace {

using Kind = Condition::Kind;

bool has_window(const Rule& rule) {
  return std::ranges::any_of(rule.conditions, [](const Condition& condition) {
    return condition.last || condition.next || condition.every;
  });
}

Facts nearest_of(Facts facts, const Condition& condition) {
  if (condition.nearest != 0 && facts.size() > condition.nearest) {
    facts.erase(facts.begin(), facts.end() - condition.nearest);
  }
  return facts;
}

bool has_enough(const Facts& found, const Condition& condition) {
  return condition.nearest != 0 && found.size() >= condition.nearest;
}

}  // namespace

std::vector<Match> Matcher::event_matches(const Facts& events, bool timers) {
  arrived_ = events;
  for (Wait& wait : std::exchange(waits_, {})) {
    if (resume(wait)) waits_.push_back(std::move(wait));
  }
  for (const Rule& rule : world_.rules.rules) {
    if (!rule.trigger) continue;
    const Condition& trigger = rule.conditions[*rule.trigger];
    const auto triggers = [&](const Fact* event) {
      return event->type == trigger.type && (event->own_time != kNoTime || !has_window(rule));
    };
    if (trigger.every ? timers && world_.clock % *trigger.every == 0
                      : std::ranges::any_of(events, triggers)) {
      advance({.rule = &rule, .triggered = world_.clock});
    }
  }
  return std::exchange(complete_, {});
}

std::vector<Match> Matcher::state_matches(const Rule& rule) {
  advance({.rule = &rule});
  return std::exchange(complete_, {});
}

std::vector<Time> Matcher::deadlines() const {
  std::vector<Time> times;
  times.reserve(waits_.size());
  for (const Wait& wait : waits_) times.push_back(wait.deadline);
  return times;
}

void Matcher::advance(const Match& match) {
  world_.spend();
  if (match.bindings.size() == match.rule->conditions.size()) {
    complete_.push_back(match);
  } else if (match.rule->trigger == static_cast<int>(match.bindings.size())) {
    pass_trigger(match);
  } else if (match.condition().reads_facts()) {
    pass_facts(match);
  } else {
    pass_values(match);
  }
}

void Matcher::pass(Match match, Binding binding, std::optional<std::uint64_t> age) {
  match.bindings.push_back(std::move(binding));
  if (age) match.ages.push_back(*age);
  advance(match);
}

void Matcher::pass_values(Match match) {
  const Condition& condition = match.condition();
  if (condition.kind == Kind::test) {
    if (world_.holds(condition.where, match)) pass(match, {});
  } else if (condition.kind == Kind::let) {
    match.bindings.emplace_back();
    for (const auto& [name, expr] : condition.values) {
      match.bindings.back().outputs.emplace_back(name, world_.evaluate(expr, match));
    }
    advance(match);
  } else {
    const auto& [name, expr] = condition.values.front();
    const Value list = world_.evaluate(expr, match);
    for (std::size_t i = 0; list.is_list() && i < list.list().size(); ++i) {
      pass(match, {.outputs = {{name, list.list()[i]}}}, i);
    }
  }
}

void Matcher::pass_groups(const Match& match, const Facts& members) {
  const Condition& condition = match.condition();
  const bool grouped = !condition.by.empty() || condition.every;
  struct Group {
    Value key;
    Facts members;
  };
  std::vector<Group> groups;
  if (!grouped) groups.push_back({world_.list_of({})});
  for (const Fact* member : members) {
    std::vector<Value> values;
    values.reserve(condition.by.size());
    for (const NamedExpr& by : condition.by) values.push_back(world_.evaluate(by.expr, match, member));
    if (std::ranges::any_of(values, &Value::is_null)) continue;
    const Value key = world_.list_of(values);
    auto group = std::ranges::find_if(groups, [&](const Group& other) { return equal(other.key, key); });
    if (group == groups.end()) group = groups.emplace(groups.end());
    group->key = key;  // The newest member's spelling.
    group->members.push_back(member);
  }
  for (const Group& group : groups) {
    Binding result;
    for (std::size_t i = 0; i < condition.by.size(); ++i) {
      result.outputs.emplace_back(condition.by[i].name, group.key.list()[i]);
    }
    for (const Aggregate& aggregate : condition.compute) {
      std::vector<Value> values;
      for (const Fact* member : nearest_of(group.members, condition)) {
        values.push_back(aggregate.argument ? world_.evaluate(aggregate.argument, match, member)
                                            : Value::of_bool(true));
      }
      result.outputs.emplace_back(aggregate.name, compute(aggregate, values, world_.arena));
    }
    pass(match, result, grouped ? std::optional(group.members.back()->age) : std::nullopt);
  }
}

void Matcher::pass_trigger(const Match& match) {
  const Condition& condition = match.condition();
  if (condition.every) {
    Facts window = world_.facts[condition.type];
    std::erase_if(window,
                  [&](const Fact* event) { return event->entered < world_.clock - *condition.every; });
    pass_groups(match, satisfying(window, condition.type, condition.where, match));
    return;
  }
  for (const Fact* event : satisfying(arrived_, condition.type, condition.where, match)) {
    pass(match, {event}, event->age);
  }
}

void Matcher::pass_facts(const Match& match) {
  const Condition& condition = match.condition();
  Facts found = satisfying(in_scope(match), condition.type, condition.where, match);
  if (condition.kind == Kind::match) {
    found = nearest_of(found, condition);
    for (const Fact* fact : found) pass(match, {fact}, fact->age);
    if (condition.next && !has_enough(found, condition)) begin_wait(match, found);
  } else if (condition.kind == Kind::aggregate) {
    if (condition.next && !has_enough(found, condition)) {
      begin_wait(match, found);
    } else {
      pass_groups(match, found);
    }
  } else if (!found.empty()) {
    if (condition.kind == Kind::exists) pass(match, {});
  } else if (condition.next) {
    begin_wait(match, found);
  } else if (condition.kind == Kind::absent) {
    const bool too_soon =
        !match.rule->trigger && condition.last && world_.clock - world_.started < *condition.last;
    if (!too_soon) pass(match, {});
  }
}

Facts Matcher::satisfying(const Facts& facts, TypeId type, const ExprPtr& where, const Match& match) {
  Facts found;
  for (const Fact* fact : facts) {
    if (fact->type == type && world_.holds(where, match, fact)) found.push_back(fact);
  }
  return found;
}

Facts Matcher::in_scope(const Match& match) {
  const Condition& condition = match.condition();
  if (world_.rules.types[condition.type].is_entity) return world_.facts[condition.type];
  if (!condition.last) return {};

  const auto recent = [&](TypeId type, bool with_current) {
    Facts events;
    for (const Fact* event : world_.facts[type]) {
      const bool in_time = world_.clock - event->entered < *condition.last;
      if (in_time && (event->age < world_.step || with_current)) events.push_back(event);
    }
    return events;
  };
  const bool state_rule = !match.rule->trigger;
  Facts events =
      recent(condition.type, state_rule || (condition.kind == Kind::aggregate && condition.current));
  if (const auto& since = condition.since) {
    for (const Fact* bound : satisfying(recent(since->type, state_rule), since->type, since->where, match)) {
      std::erase_if(events, [&](const Fact* event) { return event->age <= bound->age; });
    }
  }
  for (const Binding& binding : match.bindings) {
    if (condition.kind == Kind::match && binding.fact && !world_.rules.types[binding.fact->type].is_entity) {
      std::erase_if(events, [&](const Fact* event) { return event->age == binding.fact->age; });
    }
  }
  return events;
}

void Matcher::begin_wait(const Match& match, const Facts& found) {
  const std::optional<Duration> length = to_duration(world_.evaluate(match.condition().next, match));
  if (!length) return;
  Wait wait{match, after(world_.clock, *length), found};
  if (match.rule->within)
    wait.deadline = std::min(wait.deadline, after(match.triggered, *match.rule->within));
  if (wait.deadline <= world_.clock) {
    end_wait(wait);
  } else {
    waits_.push_back(wait);
  }
}

void Matcher::end_wait(const Wait& wait) {
  const Kind kind = wait.match.condition().kind;
  if (kind == Kind::absent) pass(wait.match, {});
  if (kind == Kind::aggregate) pass_groups(wait.match, wait.found);
}

bool Matcher::resume(Wait& wait) {
  world_.spend();
  if (wait.deadline <= world_.clock) {
    end_wait(wait);
    return false;
  }
  if (arrived_.empty() || arrived_.front()->own_time == kNoTime) return true;
  const Condition& condition = wait.match.condition();
  if (const auto& until = condition.until;
      until && !satisfying(arrived_, until->type, until->where, wait.match).empty()) {
    if (condition.kind == Kind::aggregate) end_wait(wait);
    return false;
  }
  const Facts events = satisfying(arrived_, condition.type, condition.where, wait.match);
  return events.empty() || take(wait, events.front());
}

bool Matcher::take(Wait& wait, const Fact* event) {
  const Condition& condition = wait.match.condition();
  if (condition.kind == Kind::exists) pass(wait.match, {});
  if (condition.kind == Kind::exists || condition.kind == Kind::absent) return false;
  wait.found.push_back(event);
  if (condition.kind == Kind::match) pass(wait.match, {event}, event->age);
  if (!has_enough(wait.found, condition)) return true;
  end_wait(wait);
  return false;
}

}  // namespace weir::oracle
