#include "cli/why_probes.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "cli/commands.h"
#include "expr/parser.h"
#include "expr/resolve.h"

namespace weir {
namespace {

using Kind = Condition::Kind;

ExprPtr both(const ExprPtr& left, const ExprPtr& right) {
  if (!left || !right) return left ? left : right;
  return make_expr(Op::logical_and, {left, right});
}

std::size_t subject_of(const Rule& rule) {
  if (rule.trigger) return static_cast<std::size_t>(*rule.trigger);
  const auto& conditions = rule.conditions;
  const auto found = std::ranges::find_if(conditions, [](const Condition& condition) {
    return condition.kind == Kind::match || condition.kind == Kind::aggregate;
  });
  if (found == conditions.end())
    throw UsageError(
        fmt::format("--where: rule '{}' has no `match` or `aggregate` to apply it to", rule.name));
  return static_cast<std::size_t>(found - conditions.begin());
}

ExprPtr compile_filter(const std::string& text, const Type& type) {
  const auto field = [&](const NameUse& use) {
    if (use.name == "vars") throw ExprError(use.offset, "vars cannot be read here; write the value itself");
    std::string path = use.path;
    if (use.name != "this") path = path.empty() ? use.name : use.name + '.' + path;
    return make_reference({.field = type.field_at(path)});
  };
  try {
    ExprPtr filter = resolve(parse_expression(text), field);
    if (reads_clock(*filter)) throw ExprError(0, "now() cannot be read here; use time(this)");
    return filter;
  } catch (const ExprError& error) {
    throw UsageError(fmt::format("--where: at character {}: {}", error.offset() + 1, error.what()));
  }
}

/// The tests by which a trigger joins the first `count` conditions.
ExprPtr joins_within(const ExprPtr& where, std::size_t count) {
  std::vector<ExprPtr> joins;
  for (const ExprPtr& test : conjuncts(where)) {
    int last = kThis;
    for_each_reference(*test, [&](const Reference& reference) { last = std::max(last, reference.binding); });
    if (last != kThis && static_cast<std::size_t>(last) < count) joins.push_back(test);
  }
  return conjunction(std::move(joins));
}

class Prober {
 public:
  Prober(const CheckedRules& rules, const Rule& rule, const std::string& where) : rules_(rules), rule_(rule) {
    if (where.empty()) return;
    subject_ = subject_of(rule);
    filter_ = compile_filter(where, rules.types[rule.conditions[subject_].type]);
  }

  ProbedRules build() {
    result_.rules = {.time = rules_.time, .types = rules_.types};
    // Probes go first on the agenda, to see the matches that another rule is about to end.
    for (std::size_t count = 0; count <= rule_.conditions.size(); ++count)
      result_.probes.push_back(add_probe(count));
    for (Rule rule : rules_.rules) {
      const auto emits = [](const Action& action) { return action.kind == Action::Kind::emit; };
      std::erase_if(rule.then, emits);
      std::erase_if(rule.clear, emits);
      if (rule.name == rule_.name && !rule.is_definition()) {
        rule.then.insert(rule.then.begin(), result_.rules.rules.at(probe_count() - 1).then.front());
        result_.probes.push_back(result_.probes.back());
        result_.probes.back()->rule = rule.name;
      }
      const bool competes = !rule.group.empty() && rule.group == rule_.group;
      if (rule.then.empty() && rule.clear.empty() && !competes) continue;
      if (rule.then.empty()) rule.then.emplace_back();
      result_.rules.rules.push_back(std::move(rule));
    }
    return std::move(result_);
  }

 private:
  std::size_t probe_count() const { return rule_.conditions.size() + (result_.probes.front() ? 1 : 0); }

  /// For the matches that pass the first `count` conditions.
  std::optional<WhyProbe> add_probe(std::size_t count) {
    std::vector<std::size_t> sources(count);
    std::ranges::iota(sources, 0UZ);
    // A match starts at the trigger, even where other conditions are written above it.
    const auto start = static_cast<std::size_t>(rule_.trigger.value_or(0));
    const bool start_is_ahead = count <= start;
    if (start_is_ahead) {
      const Condition& first = rule_.conditions[start];
      if (first.every || (first.kind != Kind::match && first.by.empty())) return std::nullopt;
      sources.push_back(start);
    }

    Rule rule{.name = fmt::format("{}\n{}", rule_.name, count),
              .position = rule_.position,
              .salience = std::numeric_limits<std::int64_t>::max(),
              .within = rule_.within,
              .each_update = !rule_.trigger};
    if (rule_.trigger) rule.trigger = static_cast<int>(std::min(start, count));
    WhyProbe probe{.rule = rule.name};
    Action& emit = rule.then.emplace_back();
    for (const std::size_t source : sources) {
      Condition condition = rule_.conditions[source];
      if (start_is_ahead && source == start) condition.where = joins_within(condition.where, count);
      if (source == subject_) condition.where = both(condition.where, filter_);
      report_binding(condition, source, static_cast<int>(rule.conditions.size()), emit, probe);
      rule.conditions.push_back(std::move(condition));
    }
    result_.rules.rules.push_back(std::move(rule));
    return probe;
  }

  /// `source` is the condition's index in the watched rule, and `binding` its index in the probe.
  void report_binding(const Condition& condition, std::size_t source, int binding, Action& emit,
                      WhyProbe& probe) const {
    const auto read = [binding](Reference::Part part, Field field = {}) {
      return make_reference({binding, part, std::move(field)});
    };
    std::vector<ExprPtr> key;
    std::vector<ExprPtr> outputs;
    const auto output = [&](const std::string& name) {
      outputs.push_back(make_constant(Value::of_text(name)));
      return outputs.emplace_back(read(Reference::Part::output, {name}));
    };
    if (condition.kind == Kind::match) {
      const Type& type = rules_.types[condition.type];
      for (const Field& field : type.key) key.push_back(read(Reference::Part::field, field));
      if (!type.is_entity) key.push_back(read(Reference::Part::time));
    }
    for (const NamedExpr& value : condition.by) key.push_back(output(value.name));
    for (const Aggregate& value : condition.compute) output(value.name);
    for (const NamedExpr& value : condition.values) output(value.name);
    if (condition.kind != Kind::match && outputs.empty()) return;

    const std::string value_name = fmt::format("v{}", source);
    emit.values.push_back(
        {value_name, outputs.empty() ? read(Reference::Part::field) : make_expr(Op::map, outputs)});
    probe.bindings.push_back(source);
    // An event rule's match keeps its values, while those of a state rule change under one key.
    if (rule_.trigger) probe.identity.push_back(value_name);
    if (key.empty()) return;
    emit.values.push_back({fmt::format("k{}", source), make_expr(Op::list, key)});
    probe.identity.push_back(emit.values.back().name);
  }

  const CheckedRules& rules_;
  const Rule& rule_;
  std::size_t subject_ = 0;
  ExprPtr filter_;
  ProbedRules result_;
};

}  // namespace

ProbedRules add_probes(const CheckedRules& rules, const Rule& rule, const std::string& where) {
  return Prober(rules, rule, where).build();
}

std::string binding_name(const CheckedRules& rules, const Rule& rule, std::size_t condition) {
  const Condition& named = rule.conditions[condition];
  return named.as.empty() && named.reads_facts() ? rules.types[named.type].name : named.as;
}

}  // namespace weir
