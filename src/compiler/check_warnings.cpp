#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "compiler/check_names.h"
#include "compiler/units.h"

// Rules that load but cannot mean what was intended.

namespace weir {
namespace {

using Kind = Condition::Kind;

/// Whose values an expression reads, seen from the condition at `own`.
struct Reads {
  bool own = false;
  bool earlier = false;
};

Reads reads_of(const Expr& expr, int own) {
  Reads reads;
  for_each_reference(expr, [&](const Reference& reference) {
    const bool is_own = reference.binding == kThis || reference.binding == own;
    reads.own = reads.own || is_own;
    reads.earlier = reads.earlier || (!is_own && reference.binding < own);
  });
  return reads;
}

/// Whether the test ties the fact of the condition at `own` to an earlier one by `==` or `in`.
bool is_join_equality(const Expr& test, int own) {
  const auto joins = [&](const ExprPtr& part) { return is_join_equality(*part, own); };
  if (test.op == Op::logical_and) return std::ranges::any_of(test.args, joins);
  if (test.op == Op::logical_or) return std::ranges::all_of(test.args, joins);
  if (test.op != Op::equal && test.op != Op::in) return false;
  const Reads left = reads_of(*test.args[0], own);
  const Reads right = reads_of(*test.args[1], own);
  return (left.own && !right.own && right.earlier) || (right.own && !left.own && left.earlier);
}

/// Whether the test is `field == x`, for an x that does not read the fact in hand.
bool pins_field(const Expr& test, const Field& field) {
  const auto pins = [&](const Expr& side, const Expr& other) {
    return side.op == Op::reference && side.reference == Reference{kThis, Reference::Part::field, field} &&
           !reads_of(other, kThis).own;
  };
  return test.op == Op::equal && (pins(*test.args[0], *test.args[1]) || pins(*test.args[1], *test.args[0]));
}

class RuleAdvisor {
 public:
  RuleAdvisor(const RuleDefinition& written, const Rule& rule, CheckContext& context)
      : written_(written.conditions), conditions_(rule.conditions), context_(context) {}

  void warn() {
    bool many_above = false;
    const Condition* previous_wait = nullptr;
    for (std::size_t i = 0; i < conditions_.size(); ++i) {
      const Condition& condition = conditions_[i];
      if (many_above && condition.reads_facts()) warn_if_unjoined(i);
      many_above = many_above || gives_many(condition);
      if (condition.where) {
        warn_if_empty_group(i);
        note_bindings_meant_as_fields(i);
      }
      if (!condition.next) continue;
      if (previous_wait != nullptr && runs_to_deadline(*previous_wait)) {
        context_.diagnostics.warning(
            written_[i].next->position,
            "this wait starts when the wait above has run out, not at the trigger; to watch "
            "both at once, use one type for both events, or `last` here");
      }
      previous_wait = &condition;
    }
  }

 private:
  static bool runs_to_deadline(const Condition& wait) {
    return wait.kind == Kind::absent || (wait.kind == Kind::aggregate && !wait.until && wait.nearest == 0);
  }

  /// Whether `where` leaves at most one entity, as for a singleton.
  bool finds_one(const Condition& condition) const {
    const Type& type = context_.checked.types[condition.type];
    const std::vector<ExprPtr> tests = conjuncts(condition.where);
    return type.is_entity && std::ranges::all_of(type.key, [&](const Field& field) {
             return std::ranges::any_of(tests, [&](const ExprPtr& test) { return pins_field(*test, field); });
           });
  }

  bool gives_many(const Condition& condition) const {
    return condition.kind == Kind::match ? !finds_one(condition)
                                         : condition.kind == Kind::each || !condition.by.empty();
  }

  void warn_if_unjoined(std::size_t index) {
    const Condition& condition = conditions_[index];
    const int own = static_cast<int>(index);
    if (finds_one(condition) || (condition.where && is_join_equality(*condition.where, own))) return;
    const bool reads_earlier = condition.where && reads_of(*condition.where, own).earlier;
    // A total over everything, and "the previous event", are questions of their own.
    if (!reads_earlier &&
        ((condition.kind == Kind::aggregate && condition.by.empty()) || condition.nearest > 0))
      return;
    for (std::size_t i = index + 1; i < conditions_.size(); ++i) {
      if (conditions_[i].kind == Kind::test && is_join_equality(*conditions_[i].where, own)) return;
    }
    context_.diagnostics.warning(
        written_[index].position,
        fmt::format(
            "no equality joins this to the conditions above, so each match meets every `{}`; add one to "
            "`where`, such as `user == x.user`",
            written_[index].type.value));
  }

  bool is_group_size(const Expr& expr) const {
    if (expr.op != Op::reference || expr.reference.part != Reference::Part::output) return false;
    const Condition& source = conditions_[static_cast<std::size_t>(expr.reference.binding)];
    return !source.by.empty() && std::ranges::any_of(source.compute, [&](const Aggregate& aggregate) {
      return aggregate.name == expr.reference.field.path && aggregate.function == AggregateFunction::count &&
             !aggregate.argument;
    });
  }

  bool tests_for_empty_group(const Expr& test) const {
    const auto compares = [&](std::size_t size_side, std::int64_t bound) {
      const Expr& other = *test.args[1 - size_side];
      return is_group_size(*test.args[size_side]) && other.op == Op::constant &&
             other.value().same_bits(Value::of_integer(bound));
    };
    switch (test.op) {
      case Op::equal:
        return compares(0, 0) || compares(1, 0);
      case Op::less:
      case Op::less_equal:
        return compares(0, test.op == Op::less ? 1 : 0);
      case Op::greater:
      case Op::greater_equal:
        return compares(1, test.op == Op::greater ? 1 : 0);
      default:
        return false;
    }
  }

  void warn_if_empty_group(std::size_t index) {
    if (find_in_expr(*conditions_[index].where,
                     [&](const Expr& part) { return tests_for_empty_group(part); })) {
      context_.diagnostics.warning(
          written_[index].where->source.position,
          "a `by` group exists only while it has members, so its count is never 0; `match` "
          "what should have events, and use `not` for them");
    }
  }

  /// `user == user`, or `order == order.id`: the bare name was meant as a field.
  void note_bindings_meant_as_fields(std::size_t index) {
    if (!conditions_[index].reads_facts()) return;
    const auto name_of = [&](const Expr& operand) -> const std::string& {
      const Reference& reference = operand.reference;
      if (reference.part == Reference::Part::output) return reference.field.path;
      return conditions_[reference.binding == kThis ? index : static_cast<std::size_t>(reference.binding)].as;
    };
    find_in_expr(*conditions_[index].where, [&](const Expr& test) {
      if (test.op < Op::equal || test.op > Op::greater_equal) return false;
      const Expr& left = *test.args[0];
      const Expr& right = *test.args[1];
      const bool same = left.op == Op::reference && right.op == Op::reference &&
                        left.reference == right.reference && left.reference.part == Reference::Part::output;
      if (same || is_whole_fact(left) != is_whole_fact(right)) {
        context_.note_field(conditions_[index].type, name_of(same || is_whole_fact(left) ? left : right));
      }
      return false;
    });
  }

  const std::vector<ConditionDefinition>& written_;
  const std::vector<Condition>& conditions_;
  CheckContext& context_;
};

void warn_about_hidden_fields(CheckContext& context) {
  std::set<std::pair<const char*, std::string_view>> reported;  // Once for each expression.
  for (const auto& [type, name, source, offset] : context.binding_uses) {
    if (!context.known_fields[type].contains(name) || !reported.emplace(source.text.data(), name).second)
      continue;
    context.diagnostics.warning(source.position_in_text(offset),
                                fmt::format("the binding `{0}` hides the field `{0}` of type `{1}`; rename "
                                            "the binding, or write `this.{0}` for the field",
                                            name, context.checked.types[type].name));
  }
}

void warn_about_unmade_types(CheckContext& context) {
  const CheckedRules& checked = context.checked;
  std::vector<bool> is_made(checked.types.size());
  for (const Rule& rule : checked.rules) {
    for_each_write(rule, [&](const Action& action) {
      if (action.kind == Action::Kind::insert || action.kind == Action::Kind::derive)
        is_made[action.type] = true;
    });
  }
  for (std::size_t i = 0; i < checked.types.size(); ++i) {
    const Type& type = checked.types[i];
    if (type.where || is_made[i]) continue;
    context.diagnostics.warning(
        context.written.types[i].name.position,
        fmt::format(
            "nothing makes a `{}`: the type has no `where` (`where: true` takes every object), and no rule "
            "inserts{} it",
            type.name, type.is_entity ? " or derives" : ""));
  }
}

}  // namespace

void warn_about_suspect_rules(CheckContext& context) {
  for (const auto& [written, rule] : std::views::zip(context.written.rules, context.checked.rules)) {
    RuleAdvisor(written, rule, context).warn();
    // In a group, such a rule keeps those after it from firing.
    if (rule.then.empty() && rule.clear.empty() && rule.group.empty()) {
      context.diagnostics.warning(
          written.name.position,
          "this rule does nothing, as its `then` is empty; leave `then` out to emit the bindings");
    }
  }
  warn_about_hidden_fields(context);
  warn_about_unmade_types(context);
}

}  // namespace weir
