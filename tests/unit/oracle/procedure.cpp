#include "procedure.h"

#include <algorithm>
#include <list>
#include <set>

#include "core/equality.h"
#include "core/json.h"
#include "matcher.h"

namespace weir::oracle {
namespace {

struct Object {
  const std::string* line = nullptr;
  std::vector<Fact> facts;
  Time clock = kNoTime;
};

struct Entry {
  Match match;
  bool clear = false;
  std::uint64_t fired_in_turn = 0;  ///< Of a clear.
};

bool runs_before(const Entry& left, const Entry& right) {
  const Rule* rule = left.match.rule;
  if (rule->salience != right.match.rule->salience) return rule->salience > right.match.rule->salience;
  if (rule != right.match.rule) return rule < right.match.rule;
  if (left.clear != right.clear) return left.clear;
  if (left.match.ages == right.match.ages) return left.fired_in_turn < right.fired_in_turn;
  return rule->trigger ? left.match.ages < right.match.ages : left.match.ages > right.match.ages;
}

/// A match of a state rule, from when it starts to hold until it ceases.
struct Holding {
  Value identity;
  Match match;
  Time due = 0;
  std::optional<Match> fired;
  std::uint64_t fired_in_turn = 0;

  bool has_changed_since_firing() const {
    for (std::size_t i = 0; i < match.bindings.size(); ++i) {
      const Binding& now = match.bindings[i];
      const Binding& then = fired->bindings[i];
      if (now.fact != then.fact) return true;
      if (match.rule->conditions[i].kind != Condition::Kind::aggregate) continue;
      for (std::size_t j = 0; j < now.outputs.size(); ++j) {
        if (!equal(now.outputs[j].second, then.outputs[j].second)) return true;
      }
    }
    return false;
  }
};

struct Suppressed {
  const Rule* rule = nullptr;
  Value value;
  Time until = 0;
};

class Procedure {
 public:
  Procedure(const CheckedRules& rules, const Budget& budget)
      : rules_(rules), world_(rules, budget.work), matcher_(world_), firings_left_(budget.firings) {
    outcome_.firings.resize(rules.rules.size());
  }

  Outcome run(const std::vector<std::string>& lines, Duration advance) {
    const std::vector<Object> objects = in_time_order(lines);
    if (objects.empty()) return outcome_;
    world_.started = world_.clock = objects.front().clock;
    for (const Object& object : objects) {
      outcome_.sorted.push_back(*object.line);
      run_timers_until(object.clock);
      run_steps(object.clock, object.facts, false);
    }
    run_timers_until(after(world_.clock, advance));
    return outcome_;
  }

 private:
  Object read_object(const std::string& line) {
    Fact fact{.object = Value::of_json(line), .fields = parse_json(line, world_.arena).value()};
    std::vector<TypeId> types;
    for (TypeId type = 0; type < rules_.types.size(); ++type) {
      const ExprPtr& where = rules_.types[type].where;
      if (where && world_.holds(where, {}, &fact)) types.push_back(type);
    }
    bool unreadable = false;
    if (const auto& field = types.empty() ? rules_.time : rules_.types[types.front()].time) {
      const Value time = lookup(fact.fields, field->path, world_.arena);
      fact.own_time = field->format.read(time);
      unreadable = fact.own_time == kNoTime && !time.is_null();
    } else if (std::ranges::none_of(rules_.types, [](const Type& type) { return type.time.has_value(); })) {
      fact.own_time = 0;
    }
    Object object{.line = &line, .clock = fact.own_time};
    for (const TypeId type : types) {
      fact.type = type;
      const bool rejected =
          rules_.types[type].is_entity && (unreadable || world_.key_of(type, fact.fields).is_null());
      if (!rejected) object.facts.push_back(fact);
    }
    return object;
  }

  std::vector<Object> in_time_order(const std::vector<std::string>& lines) {
    std::vector<Object> objects;
    Time newest = kNoTime;
    for (const std::string& line : lines) {
      Object& object = objects.emplace_back(read_object(line));
      if (object.clock == kNoTime || !rules_.time) outcome_.all_have_times = false;
      if (object.clock == kNoTime) object.clock = newest;
      if (object.clock < newest) {
        outcome_.greatest_lateness = std::max(outcome_.greatest_lateness, newest - object.clock);
      }
      newest = std::max(newest, object.clock);
    }
    std::ranges::stable_sort(objects, {}, &Object::clock);
    const auto timed = std::ranges::upper_bound(objects, kNoTime, {}, &Object::clock);
    const Time first = timed == objects.end() ? 0 : timed->clock;
    for (Object& object : objects) object.clock = std::max(object.clock, first);
    return objects;
  }

  /// The next instant at which anything might change. One at which nothing does is harmless.
  Time next_timer() const {
    std::vector<Time> times = matcher_.deadlines();
    const auto add_ends = [&](TypeId type, Duration length) {
      for (const Fact* fact : world_.facts[type]) times.push_back(fact->entered + length);
    };
    for (TypeId type = 0; type < rules_.types.size(); ++type) {
      if (rules_.types[type].ttl) add_ends(type, *rules_.types[type].ttl);
    }
    for (const Rule& rule : rules_.rules) {
      for (const Condition& condition : rule.conditions) {
        if (condition.every && !world_.facts[condition.type].empty()) {
          const Time newest = world_.facts[condition.type].back()->entered;
          const Duration into_window = (newest % *condition.every + *condition.every) % *condition.every;
          times.push_back(newest - into_window + *condition.every);
        }
        if (rule.trigger || !condition.last) continue;
        times.push_back(world_.started + *condition.last);
        add_ends(condition.type, *condition.last);
        if (condition.since) add_ends(condition.since->type, *condition.last);
      }
    }
    for (const Holding& holding : holdings_) times.push_back(holding.due);
    for (const Suppressed& suppressed : suppressed_) times.push_back(suppressed.until);
    std::erase_if(times, [&](Time time) { return time <= world_.clock; });
    return times.empty() ? kNever : std::ranges::min(times);
  }

  void run_timers_until(Time end) {
    for (Time time = next_timer(); time <= end && time != kNever; time = next_timer())
      run_steps(time, {}, true);
  }

  /// One step, and then those of the events that rules insert.
  void run_steps(Time time, const std::vector<Fact>& facts, bool timers) {
    world_.clock = time;
    remove_expired();
    run_step(facts, timers);
    for (; !inserted_.empty(); inserted_.pop_front()) run_step({inserted_.front()}, false);
  }

  void remove_expired() {
    for (TypeId type = 0; type < rules_.types.size(); ++type) {
      const std::optional<Duration>& ttl = rules_.types[type].ttl;
      std::erase_if(world_.facts[type],
                    [&](const Fact* fact) { return ttl && fact->entered + *ttl <= world_.clock; });
    }
    std::erase_if(suppressed_, [&](const Suppressed& entry) { return entry.until <= world_.clock; });
  }

  void run_step(const std::vector<Fact>& facts, bool timers) {
    ++world_.step;
    used_groups_.clear();
    Facts events;
    for (Fact fact : facts) {
      if (rules_.types[fact.type].is_entity) continue;
      fact.entered = world_.clock;
      fact.age = world_.step;
      events.push_back(world_.keep(fact));
      if (fact.own_time != kNoTime) world_.facts[fact.type].push_back(events.back());
    }
    for (const Match& match : matcher_.event_matches(events, timers)) agenda_.push_back({match});
    for (const Fact& fact : facts) {
      const Type& type = rules_.types[fact.type];
      if (!type.is_entity) continue;
      if (type.remove && world_.holds(type.remove, {}, &fact)) {
        world_.remove_entity(fact.type, world_.key_of(fact.type, fact.fields));
      } else {
        world_.write_entity(fact);
      }
    }
    bring_up_to_date();
    while (run_first_entry()) {
      if (std::exchange(has_written_, false)) bring_up_to_date();
    }
  }

  void bring_up_to_date() {
    std::map<int, TypeId> derived;
    for (TypeId type = 0; type < rules_.types.size(); ++type) {
      if (rules_.types[type].stratum) derived[*rules_.types[type].stratum] = type;
    }
    for (const auto& [stratum, type] : derived) derive(type);

    std::list<Holding> before = std::exchange(holdings_, {});
    for (const Rule& rule : rules_.rules) {
      if (rule.trigger || rule.is_definition()) continue;
      for (const Match& match : matcher_.state_matches(rule)) hold(match, before);
    }
    for (const Holding& ceased : before) {
      if (ceased.fired && !ceased.match.rule->clear.empty()) {
        agenda_.push_back({*ceased.fired, true, ceased.fired_in_turn});
      }
    }
  }

  void derive(TypeId type) {
    std::vector<Entry> entries;
    for (const Rule& rule : rules_.rules) {
      if (!rule.is_definition() || std::ranges::count(rule.then, type, &Action::type) == 0) continue;
      for (const Match& match : matcher_.state_matches(rule)) entries.push_back({match});
    }
    std::ranges::stable_sort(entries, runs_before);
    std::vector<Value> keys;
    const auto is_given = [&](const Value& key) {
      return std::ranges::any_of(keys, [&](const Value& other) { return equal(key, other); });
    };
    for (const Entry& entry : entries) {
      for (const Action& action : entry.match.rule->then) {
        if (action.type != type) continue;
        const Value fields = world_.evaluate_map(action.values, entry.match);
        const Value key = world_.key_of(type, fields);
        if (key.is_null() || is_given(key)) continue;
        keys.push_back(key);
        const Fact* stored = world_.find_entity(type, key);
        if (stored != nullptr && equal(stored->fields, fields)) continue;
        world_.write_entity(made(type, fields));
        count_firing(*entry.match.rule);
      }
    }
    std::erase_if(world_.facts[type],
                  [&](const Fact* fact) { return !is_given(world_.key_of(type, fact->fields)); });
  }

  /// Carries a match over from `before`, or starts it.
  void hold(const Match& match, std::list<Holding>& before) {
    std::vector<Value> parts;
    for (std::size_t i = 0; i < match.bindings.size(); ++i) {
      const auto& [fact, outputs] = match.bindings[i];
      if (fact != nullptr) parts.push_back(world_.key_of(fact->type, fact->fields));
      for (std::size_t j = 0; j < match.rule->conditions[i].by.size(); ++j)
        parts.push_back(outputs[j].second);
    }
    const Value identity = world_.list_of(parts);
    const auto same = std::ranges::find_if(before, [&](const Holding& holding) {
      return holding.match.rule == match.rule && equal(holding.identity, identity);
    });
    if (same != before.end()) {
      same->match = match;
      holdings_.splice(holdings_.end(), before, same);
      return;
    }
    const std::optional<Duration> wait =
        match.rule->hold ? to_duration(world_.evaluate(match.rule->hold, match)) : 0;
    holdings_.push_back({identity, match, wait ? after(world_.clock, *wait) : kNever});
  }

  Value suppression_value(const Match& match) {
    std::vector<Value> values;
    for (const ExprPtr& by : match.rule->suppress->by) values.push_back(world_.evaluate(by, match));
    return world_.list_of(values);
  }

  bool is_suppressed(const Match& match) {
    if (!match.rule->suppress) return false;
    const Value value = suppression_value(match);
    return std::ranges::any_of(suppressed_, [&](const Suppressed& entry) {
      return entry.rule == match.rule && equal(entry.value, value);
    });
  }

  Holding* first_due_holding() {
    Holding* first = nullptr;
    for (Holding& holding : holdings_) {
      const bool due = holding.fired ? holding.match.rule->each_update && holding.has_changed_since_firing()
                                     : holding.due <= world_.clock;
      if (!due || is_suppressed(holding.match)) continue;
      if (first == nullptr || runs_before({holding.match}, {first->match})) first = &holding;
    }
    return first;
  }

  /// False if the agenda is empty.
  bool run_first_entry() {
    const auto first = std::ranges::min_element(agenda_, runs_before);
    Holding* holding = first_due_holding();
    if (holding != nullptr && (first == agenda_.end() || runs_before({holding->match}, *first))) {
      holding->fired = holding->match;
      holding->fired_in_turn = ++turns_;
      fire({holding->match});
      return true;
    }
    if (first == agenda_.end()) return false;
    const Entry entry = std::move(*first);
    agenda_.erase(first);
    const std::string& group = entry.match.rule->group;
    if (!group.empty() && !used_groups_.insert(group).second) return true;
    if (entry.clear || !is_suppressed(entry.match)) fire(entry);
    return true;
  }

  void count_firing(const Rule& rule) {
    if (firings_left_-- == 0) throw OverBudget();
    ++outcome_.firings[&rule - rules_.rules.data()];
  }

  void fire(const Entry& entry) {
    const Rule& rule = *entry.match.rule;
    count_firing(rule);
    if (rule.suppress && !entry.clear) {
      suppressed_.push_back({&rule, suppression_value(entry.match), world_.clock + rule.suppress->duration});
    }
    for (const Action& action : entry.clear ? rule.clear : rule.then) {
      if (action.kind == Action::Kind::emit) {
        emit(action, entry);
      } else if (!rules_.types[action.type].is_entity) {
        inserted_.push_back(made(action.type, world_.evaluate_map(action.values, entry.match)));
      } else {
        change_entity(action, entry.match);
      }
    }
  }

  Fact made(TypeId type, const Value& fields) const { return {type, fields, fields, world_.clock}; }

  void change_entity(const Action& action, const Match& match) {
    has_written_ = true;
    const bool inserts = action.kind == Action::Kind::insert;
    const Value key = world_.key_of(action.type, inserts ? world_.evaluate_map(action.values, match)
                                                         : match.bindings[action.binding].fact->fields);
    const Fact* old = world_.find_entity(action.type, key);
    if (key.is_null() || (old == nullptr && !inserts)) return;
    if (action.kind == Action::Kind::remove) {
      world_.remove_entity(action.type, key);
      return;
    }
    std::vector<Member> members;
    for (const Member& member : inserts ? std::span<const Member>() : old->fields.map()) {
      const auto replaces = [&](const NamedExpr& set) {
        return member.key.text() == set.name || member.key.text().starts_with(set.name + ".");
      };
      if (std::ranges::none_of(action.values, replaces)) members.push_back(member);
    }
    std::ranges::copy(world_.evaluate_map(action.values, match, old).map(), std::back_inserter(members));
    world_.write_entity(made(action.type, world_.map_of(members)));
  }

  void emit(const Action& action, const Entry& entry) {
    const Rule& rule = *entry.match.rule;
    std::string& record = outcome_.records.emplace_back();
    const auto add = [&](std::string_view before, const Value& value) {
      write_json(value, record += before);
    };
    add(R"({"rule":)", Value::of_text(rule.name));
    add(R"(,"time":)", Value::of_time(world_.clock));
    if (action.message) add(R"(,"message":)", world_.evaluate(action.message, entry.match));
    if (!rule.labels.empty()) record += R"(,"labels":)" + rule.labels;
    if (entry.clear) record += R"(,"cleared":true)";
    add(R"(,"data":)", world_.evaluate_map(action.values, entry.match));
    record += '}';
  }

  const CheckedRules& rules_;
  World world_;
  Matcher matcher_;
  std::vector<Entry> agenda_;  ///< Matches of event rules, and clears. The rest is among `holdings_`.
  std::list<Holding> holdings_;
  std::vector<Suppressed> suppressed_;
  std::set<std::string> used_groups_;
  std::deque<Fact> inserted_;
  bool has_written_ = false;
  std::uint64_t turns_ = 0;
  std::uint64_t firings_left_;
  Outcome outcome_;
};

}  // namespace

Outcome run_procedure(const CheckedRules& rules, const std::vector<std::string>& lines, Duration advance,
                      const Budget& budget) {
  return Procedure(rules, budget).run(lines, advance);
}

}  // namespace weir::oracle
