#include "compiler/joins.h"

#include <algorithm>

namespace weir {
namespace {

struct Reads {
  bool fact = false;
  bool fact_time = false;
  int latest_binding = -1;
  bool clock = false;

  bool only_fact() const { return fact && latest_binding < 0 && !clock; }
  bool only_bindings() const { return !fact && latest_binding >= 0 && !clock; }
};

Reads reads_of(const Expr& expr) {
  Reads reads{.clock = reads_clock(expr)};
  for_each_reference(expr, [&](const Reference& reference) {
    reads.fact |= reference.binding == kThis;
    reads.fact_time |= reference.binding == kThis && reference.part == Reference::Part::time;
    reads.latest_binding = std::max(reads.latest_binding, reference.binding);
  });
  return reads;
}

std::optional<Equality> as_equality(const ExprPtr& test) {
  if (test->op != Op::equal && test->op != Op::in) return std::nullopt;
  for (const std::size_t left : {0U, 1U}) {
    if (reads_of(*test->args[left]).only_bindings() && reads_of(*test->args[1 - left]).only_fact()) {
      return Equality{test->args[left], test->args[1 - left], test};
    }
  }
  return std::nullopt;
}

Join split(const std::vector<ExprPtr>& tests) {
  Join join;
  std::optional<Equality> membership;
  for (const ExprPtr& test : tests) {
    const Reads reads = reads_of(*test);
    const std::optional<Equality> equality = as_equality(test);
    // The alpha network decides an object's type, and so runs before its time is known.
    if (reads.latest_binding < 0 && !reads.clock && !reads.fact_time) {
      join.filter.push_back(test);
    } else if (equality && test->op == Op::equal) {
      join.keys.push_back(*equality);
    } else if (equality && !membership) {
      membership = equality;
    } else {
      join.residual.push_back(test);
    }
  }
  // One order, so that conditions written in different orders share a memory.
  std::ranges::stable_sort(join.keys, {}, [](const Equality& key) { return signature(*key.right); });
  if (membership) {
    join.spread = membership->test->args[1] == membership->left ? Join::Spread::left : Join::Spread::right;
    join.keys.insert(join.keys.begin(), *membership);
  }
  return join;
}

struct Draft {
  Clause clause;
  std::vector<ExprPtr> tests;

  /// Whether a test that follows may as well be part of its `where`.
  bool absorbs_tests() const {
    const Condition& condition = clause.condition;
    return condition.kind == Condition::Kind::test ||
           (condition.kind == Condition::Kind::match && condition.nearest == 0 && !condition.next);
  }
};

void append_test(std::vector<Draft>& drafts, const ExprPtr& test, const std::string& position) {
  if (drafts.empty() || !drafts.back().absorbs_tests()) {
    drafts.push_back({.clause = {.condition = {.kind = Condition::Kind::test, .position = position}}});
  }
  drafts.back().tests.push_back(rebind(test, drafts.back().clause.binding, kThis));
}

}  // namespace

std::vector<Clause> make_clauses(const Rule& rule) {
  std::vector<Draft> drafts;
  // What the trigger asks of the conditions above it is tested as soon as those are bound.
  std::vector<std::vector<ExprPtr>> postponed(rule.conditions.size());
  if (rule.trigger) {
    const Condition& trigger = rule.conditions[*rule.trigger];
    drafts.push_back({.clause = {.condition = trigger, .binding = *rule.trigger}});
    for (const ExprPtr& test : conjuncts(trigger.where)) {
      const int latest = reads_of(*test).latest_binding;
      if (latest < 0) {
        drafts.back().tests.push_back(test);
      } else {
        postponed[latest].push_back(rebind(test, kThis, *rule.trigger));
      }
    }
  }
  for (int index = 0; index < std::ssize(rule.conditions); ++index) {
    const Condition& condition = rule.conditions[index];
    if (index == rule.trigger) continue;
    if (condition.kind == Condition::Kind::test) {
      for (const ExprPtr& test : conjuncts(condition.where)) append_test(drafts, test, condition.position);
    } else {
      drafts.push_back(
          {.clause = {.condition = condition, .binding = index}, .tests = conjuncts(condition.where)});
    }
    for (const ExprPtr& test : postponed[index]) append_test(drafts, test, condition.position);
  }

  std::vector<Clause> clauses;
  for (auto& [clause, tests] : drafts) {
    Condition& condition = clause.condition;
    if (condition.reads_facts()) clause.join = split(tests);
    if (condition.since) clause.since = split(conjuncts(condition.since->where));
    if (condition.until) clause.until = split(conjuncts(condition.until->where));
    condition.where = conjunction(std::move(tests));
    clauses.push_back(std::move(clause));
  }
  return clauses;
}

ExprPtr rebind(const ExprPtr& expr, int from, int to) {
  return replace_references(expr, [&](Reference reference) {
    if (reference.binding == from) reference.binding = to;
    return reference;
  });
}

bool reads_only(const Expr& expr, int binding) {
  bool any = false;
  bool other = reads_clock(expr);
  for_each_reference(
      expr, [&](const Reference& reference) { (reference.binding == binding ? any : other) = true; });
  return any && !other;
}

}  // namespace weir
