#include "kafka/partitioning.h"

#include <algorithm>

#include "compiler/units.h"

namespace weir {
namespace {

bool emits(const Rule& rule) {
  return std::ranges::contains(rule.then, Action::Kind::emit, &Action::kind) ||
         std::ranges::contains(rule.clear, Action::Kind::emit, &Action::kind);
}

bool makes_facts(const Action& action) {
  return action.kind == Action::Kind::insert || action.kind == Action::Kind::derive;
}

/// Whether it can pass only in a unit that has a fact for it.
bool needs_a_fact(const Condition& condition) {
  return condition.kind == Condition::Kind::match || condition.kind == Condition::Kind::exists ||
         !condition.by.empty();
}

}  // namespace

Partitioning::Partitioning(const CheckedRules& rules, std::vector<Whereabouts> input)
    : rules_(rules), input_(std::move(input)), types_(input_) {
  for (const Rule& rule : rules.rules) {
    Shape& shape = shapes_.emplace_back(Shape{rule, make_clauses(rule)});
    shape.rule.group.clear();
    shape.splits = find_splits(rules, shape.rule, shape.clauses, {});
    if (!shape.splits.options.empty()) shape.splits.obstacle.clear();
  }
  find_shared_types();
  find_written_keys();
}

bool Partitioning::reads_only_shared(const Rule& rule) const {
  bool only_shared = true;
  for_each_type_read(rule, [&](TypeId type) { only_shared &= is_shared(type); });
  return only_shared;
}

/// What rules make from shared facts alone, every unit makes alike.
void Partitioning::find_shared_types() {
  for (Whereabouts& type : types_) {
    if (type.kind == Whereabouts::Kind::rule_made) type.kind = Whereabouts::Kind::everywhere;
  }
  for (bool changed = true; std::exchange(changed, false);) {
    for (const Rule& rule : rules_.rules) {
      if (reads_only_shared(rule)) continue;
      for_each_write(rule, [&](const Action& action) {
        if (!makes_facts(action) || input_[action.type].kind != Whereabouts::Kind::rule_made) return;
        changed |= is_shared(action.type);
        types_[action.type].kind = Whereabouts::Kind::divided;
      });
    }
  }
}

/// Starts from every field that is set, and strikes out those that some writer does not set to its key.
void Partitioning::find_written_keys() {
  std::set<std::pair<RuleId, TypeId>> writes;
  for (RuleId id = 0; id < shapes_.size(); ++id) {
    for_each_write(shapes_[id].rule, [&](const Action& action) {
      if (!makes_facts(action) || is_shared(action.type)) return;
      writes.emplace(id, action.type);
      if (input_[action.type].kind != Whereabouts::Kind::rule_made) return;
      for (const NamedExpr& value : action.values) types_[action.type].keys.insert(value.name);
    });
  }
  for (bool changed = true; std::exchange(changed, false);) {
    for (const auto& write : writes) {
      const TypeId type = write.second;
      const std::set<std::string> answers = keys_written(shapes_[write.first], type);
      changed |= std::erase_if(types_[type].keys, [&](const std::string& path) {
                   return !answers.contains(answer_for(type, path));
                 }) > 0;
    }
  }
}

std::set<std::string> Partitioning::keys_written(const Shape& shape, TypeId type) const {
  std::set<std::string> answers;
  for (Split& split : find_splits(rules_, shape.rule, shape.clauses, {type}).options) {
    if (fits(shape, split)) answers.merge(split.needs[agreement_name(type)]);
  }
  return answers;
}

std::string Partitioning::answer_for(TypeId type, const std::string& path) const {
  const Field field = rules_.types[type].field_at(path);
  return agreement_answer({.kind = Placement::Kind::keyed, .key = field_of(kThis, field)});
}

bool Partitioning::is_at_hand(TypeId type, const std::vector<Placement>& keys) const {
  return is_shared(type) || std::ranges::any_of(keys, [&](const Placement& key) {
           return key.kind == Placement::Kind::anywhere ||
                  std::ranges::any_of(types_[type].keys, [&](const std::string& path) {
                    return answer_for(type, path) == agreement_answer(key);
                  });
         });
}

bool Partitioning::fits(const Shape& shape, const Split& split) const {
  bool is_in_one_unit = false;
  for (std::size_t i = 0; i < shape.clauses.size(); ++i) {
    const Condition& condition = shape.clauses[i].condition;
    if (!condition.reads_facts()) continue;
    const Split::Keys& keys = split.clauses[i];
    if (!is_at_hand(condition.type, keys.facts) ||
        (condition.since && !is_at_hand(condition.since->type, keys.since)) ||
        (condition.until && !is_at_hand(condition.until->type, keys.until)))
      return false;
    is_in_one_unit |= needs_a_fact(condition) && !is_shared(condition.type);
  }
  return is_in_one_unit;
}

Partitioning::Verdict Partitioning::judge(RuleId id) const {
  const Shape& shape = shapes_[id];
  bool writes_shared = false;
  bool writes_divided = false;
  for_each_write(shape.rule, [&](const Action& action) {
    (is_shared(action.type) ? writes_shared : writes_divided) = true;
  });
  if (reads_only_shared(shape.rule))
    return emits(shape.rule) || writes_divided ? Verdict::fires_everywhere : Verdict::fits;
  if (writes_shared) return Verdict::writes_broadcast;
  if (std::ranges::none_of(shape.rule.conditions,
                           [&](const Condition& condition) {
                             return condition.reads_facts() && needs_a_fact(condition) &&
                                    !is_shared(condition.type);
                           }) &&
      !shape.splits.options.empty())
    return Verdict::fires_everywhere;
  return std::ranges::any_of(shape.splits.options, [&](const Split& split) { return fits(shape, split); })
             ? Verdict::fits
             : Verdict::needs_another_key;
}

std::string Partitioning::better_key(RuleId id) const {
  const Shape& shape = shapes_[id];
  for (const Split& split : shape.splits.options) {
    for (std::size_t i = 0; i < shape.clauses.size(); ++i) {
      const TypeId type = shape.clauses[i].condition.type;
      const std::vector<Placement>& keys = split.clauses[i].facts;
      if (keys.empty() || is_at_hand(type, keys) || keys.front().by_element) continue;
      if (keys.front().key->op == Op::reference) return keys.front().key->reference.field.path;
    }
  }
  return {};
}

}  // namespace weir
