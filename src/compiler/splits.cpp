#include "compiler/splits.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/units.h"

namespace weir {
namespace {

using Kind = Condition::Kind;

/// Expressions that have one value in every complete match, by signature.
using Terms = std::map<std::string, ExprPtr>;

class TermClasses {
 public:
  std::size_t add(const ExprPtr& term) {
    const auto [entry, added] = class_of_.try_emplace(signature(*term), classes_.size());
    if (added) classes_.push_back({{entry->first, term}});
    return entry->second;
  }

  void unite(const ExprPtr& a, const ExprPtr& b) {
    const std::size_t kept = add(a);
    const std::size_t merged = add(b);
    if (kept == merged) return;
    for (const auto& term : classes_[merged]) class_of_[term.first] = kept;
    classes_[kept].merge(classes_[merged]);
  }

  const std::vector<Terms>& classes() const { return classes_; }

 private:
  std::map<std::string, std::size_t> class_of_;
  std::vector<Terms> classes_;
};

void add_clause_terms(const CheckedRules& rules, const Clause& clause, TermClasses& terms) {
  const Condition& condition = clause.condition;
  for (std::size_t i = 0; i < clause.join.keys.size(); ++i) {
    const Equality& key = clause.join.keys[i];
    if (!clause.join.is_spread(i, Join::Spread::left)) terms.add(key.left);
    // Only a match makes its equalities true: `not` with a == x.k && a == y.k says nothing of x.k and y.k.
    if (condition.kind == Kind::match && (i > 0 || clause.join.spread == Join::Spread::none)) {
      terms.unite(key.left, rebind(key.right, kThis, clause.binding));
    }
  }
  if (condition.kind == Kind::match) {
    for (const Field& field : rules.types[condition.type].key) terms.add(field_of(clause.binding, field));
  }
  for (const NamedExpr& by : condition.by) terms.add(output_of(clause.binding, by.name));
  if (condition.kind != Kind::let) return;
  for (const NamedExpr& value : condition.values) {
    if (!reads_clock(*value.expr)) terms.unite(output_of(clause.binding, value.name), value.expr);
  }
}

TermClasses term_classes(const CheckedRules& rules, const Rule& rule, const std::vector<Clause>& clauses) {
  TermClasses terms;
  for (const Clause& clause : clauses) add_clause_terms(rules, clause, terms);
  if (rule.suppress) {
    for (const ExprPtr& by : rule.suppress->by) terms.add(by);
  }
  for_each_write(rule, [&](const Action& action) {
    for (const NamedExpr& value : action.values) terms.add(value.expr);
  });
  return terms;
}

class SplitBuilder {
 public:
  SplitBuilder(const CheckedRules& rules, const Rule& rule, const std::set<TypeId>& local, const Terms& terms)
      : rules_(rules), rule_(rule), local_(local), terms_(terms) {}

  /// The split, or what stands in its way.
  std::string build(const std::vector<Clause>& clauses) {
    for (const Clause& clause : clauses) add_clause(clause);
    if (!anchored_) return "no key ties its conditions together";
    if (copies_events_ && rule_.trigger && split.score == 0)
      return "it looks at events with no key in common";
    if (!rule_.trigger && !rule_.is_definition() && !identifies_match_) {
      return "its conditions share no key of an entity and no `by` value";
    }
    if (rule_.suppress &&
        std::ranges::none_of(rule_.suppress->by, [&](const ExprPtr& by) { return has(by); })) {
      return "`suppress` is not by its key";
    }
    if (!rule_.group.empty()) require("group " + rule_.group, split.clauses.front().facts);
    for_each_write(rule_, [&](const Action& action) { add_write(action); });
    if (std::ranges::any_of(split.needs, [](const auto& need) { return need.second.empty(); })) {
      return "it reads or writes what rules write under another key";
    }
    return {};
  }

  Split split;

 private:
  bool has(const ExprPtr& term) const { return terms_.contains(signature(*term)); }
  static Placement keyed(ExprPtr key) { return {.kind = Placement::Kind::keyed, .key = std::move(key)}; }

  std::vector<Placement> joined_keys(const Join& join) const {
    std::vector<Placement> keys;
    for (std::size_t i = 0; i < join.keys.size(); ++i) {
      if (join.is_spread(i, Join::Spread::left) || !has(join.keys[i].left)) continue;
      keys.push_back(keyed(join.keys[i].right));
      keys.back().by_element = join.is_spread(i, Join::Spread::right);
    }
    return keys;
  }

  /// Keys by which this clause alone decides the match's worker.
  std::vector<Placement> own_keys(const Clause& clause, bool is_trigger) const {
    const Condition& condition = clause.condition;
    std::vector<Placement> keys;
    if (condition.kind == Kind::match && (is_trigger || rules_.types[condition.type].is_entity)) {
      for (const auto& [text, term] : terms_) {
        if (reads_only(*term, clause.binding)) keys.push_back(keyed(rebind(term, clause.binding, kThis)));
      }
      if (is_trigger && terms_.empty()) keys.push_back({.kind = Placement::Kind::anywhere});
    }
    for (const NamedExpr& by : condition.by) {
      if (has(output_of(clause.binding, by.name)) && reads_only(*by.expr, kThis))
        keys.push_back(keyed(by.expr));
    }
    return keys;
  }

  void add_clause(const Clause& clause) {
    const Condition& condition = clause.condition;
    Split::Keys& keys = split.clauses.emplace_back();
    if (!condition.reads_facts()) return;
    const bool is_trigger = rule_.trigger == clause.binding;
    keys.facts = own_keys(clause, is_trigger);
    // One answer must serve both the group and the trigger's type.
    if (is_trigger && !rule_.group.empty() && keys.facts.size() > 1) keys.facts.resize(1);
    anchored_ |= !keys.facts.empty() && (is_trigger || !rule_.trigger);
    keys.facts.append_range(joined_keys(clause.join));
    note_reads(condition.type, keys.facts, !is_trigger || condition.every);
    if (clause.since) note_reads(condition.since->type, keys.since = joined_keys(*clause.since), true);
    if (clause.until) note_reads(condition.until->type, keys.until = joined_keys(*clause.until), true);

    if (condition.kind == Kind::match) {
      for (const Field& field : rules_.types[condition.type].key) {
        identifies_match_ |= has(field_of(clause.binding, field));
      }
    }
    for (const NamedExpr& by : condition.by) identifies_match_ |= has(output_of(clause.binding, by.name));
  }

  void note_reads(TypeId type, const std::vector<Placement>& keys, bool stored) {
    const bool is_entity = rules_.types[type].is_entity;
    if (stored && !keys.empty()) split.score += is_entity ? 1 : 2;
    copies_events_ |= keys.empty() && !is_entity;
    if (local_.contains(type)) require(agreement_name(type), keys);
  }

  /// `update` and `delete` need nothing more: they write what a condition has found on this worker.
  void add_write(const Action& action) {
    if (!local_.contains(action.type)) return;
    if (action.kind != Action::Kind::insert && action.kind != Action::Kind::derive) return;
    const Type& type = rules_.types[action.type];
    std::vector<Placement> keys;
    for (const auto& [name, value] : action.values) {
      const Field field = type.field_at(name);
      const bool keeps_value = field.type == FieldType::any ||
                               (value->op == Op::reference && value->reference.field.type == field.type);
      const bool is_key = !type.is_entity || std::ranges::contains(type.key, field);
      const bool is_shadowed = std::ranges::any_of(
          action.values, [&](const NamedExpr& other) { return is_inside_path(field.path, other.name); });
      if (has(value) && keeps_value && is_key && !is_shadowed) keys.push_back(keyed(field_of(kThis, field)));
    }
    require(agreement_name(action.type), keys);
  }

  void require(const std::string& name, const std::vector<Placement>& keys) {
    std::set<std::string> answers;
    for (const Placement& key : keys) answers.insert(agreement_answer(key));
    const auto [need, added] = split.needs.try_emplace(name, answers);
    std::erase_if(need->second, [&](const std::string& answer) { return !answers.contains(answer); });
  }

  const CheckedRules& rules_;
  const Rule& rule_;
  const std::set<TypeId>& local_;
  const Terms& terms_;
  bool anchored_ = false;
  bool identifies_match_ = false;
  bool copies_events_ = false;
};

}  // namespace

std::string agreement_name(TypeId type) { return fmt::format("type {}", type); }

std::string agreement_answer(const Placement& placement) {
  if (placement.kind != Placement::Kind::keyed) return "anywhere";
  return (placement.by_element ? "each " : "value ") + signature(*placement.key);
}

Splits find_splits(const CheckedRules& rules, const Rule& rule, const std::vector<Clause>& clauses,
                   const std::set<TypeId>& local) {
  Splits splits;
  int obstacle_score = -1;
  const auto consider = [&](const Terms& terms) {
    SplitBuilder builder(rules, rule, local, terms);
    std::string obstacle = builder.build(clauses);
    if (obstacle.empty()) {
      for (const auto& [text, term] : terms) builder.split.terms.push_back(term);
      splits.options.push_back(std::move(builder.split));
    } else if (builder.split.score >= obstacle_score) {
      obstacle_score = builder.split.score;
      splits.obstacle = std::move(obstacle);
    }
  };
  // With no key at all, a trigger is matched where it was parsed.
  consider({});
  const TermClasses terms = term_classes(rules, rule, clauses);
  for (const Terms& candidate : terms.classes()) {
    if (!candidate.empty()) consider(candidate);
  }
  std::ranges::stable_sort(splits.options, std::greater{}, &Split::score);
  return splits;
}

}  // namespace weir
