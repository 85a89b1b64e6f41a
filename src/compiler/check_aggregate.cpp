#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>

#include "compiler/check_rule.h"
#include "core/number.h"

namespace weir {
namespace {

/// In the order of AggregateFunction.
constexpr std::array<std::string_view, 11> kFunctions{
    "count", "sum", "avg", "min", "max", "stddev", "distinct", "oldest", "newest", "collect", "percentile"};

/// How to call the function, if `count` is not a number of arguments that it takes.
std::optional<std::string> usage_if_wrong(AggregateFunction function, std::string_view name,
                                          std::size_t count) {
  const auto unless = [](bool fits, std::string usage) {
    return fits ? std::nullopt : std::optional(std::move(usage));
  };
  if (function == AggregateFunction::count) return unless(count <= 1, "`count()` or `count(CONDITION)`");
  if (function == AggregateFunction::collect)
    return unless(count == 1 || count == 2, "`collect(x)` or `collect(x, n)`");
  if (function == AggregateFunction::percentile) return unless(count == 2, "`percentile(x, p)`");
  return unless(count == 1, fmt::format("`{}(x)`", name));
}

/// Throws ExprError.
double parameter_of(AggregateFunction function, const Expr& argument, std::size_t offset) {
  const Value value = argument.op == Op::constant ? argument.value() : Value();

  if (function == AggregateFunction::collect) {
    constexpr std::int64_t kMost = std::numeric_limits<std::int32_t>::max();
    if (value.kind() == Value::Kind::integer && value.integer() >= 1 && value.integer() <= kMost)
      return static_cast<double>(value.integer());
    throw ExprError(offset,
                    fmt::format("the n of `collect` must be a constant whole number from 1 to {}", kMost));
  }
  if (value.is_number() && to_real(value) >= 0 && to_real(value) <= 100) return to_real(value);
  throw ExprError(offset, "the p of `percentile` must be a constant number from 0 to 100");
}

/// Throws ExprError.
void resolve_call(const ExprDefinition& written, Aggregate& aggregate, Names& names, const Place& place) {
  if (!written.parsed || written.parsed->op != Op::call) {
    throw ExprError(0,
                    "a `compute` value is one aggregate call, such as `count()` or `sum(amount)`; to combine "
                    "several, use a `let` below");
  }
  const Expr& call = *written.parsed;
  const auto* function = std::ranges::find(kFunctions, call.name);
  if (function == kFunctions.end()) {
    throw ExprError(call.offset, fmt::format("`{}` is not an aggregate function{}", call.name,
                                             suggestion(call.name, kFunctions)));
  }
  aggregate.function = static_cast<AggregateFunction>(function - kFunctions.begin());
  if (const auto usage = usage_if_wrong(aggregate.function, call.name, call.args.size())) {
    throw ExprError(call.offset, "wrong number of arguments; write " + *usage);
  }
  if (!call.args.empty()) aggregate.argument = names.resolve({call.args[0], written.source}, place);
  if (call.args.size() == 2) {
    const ExprPtr parameter = names.resolve({call.args[1], written.source}, place);
    if (is_stand_in(parameter)) return;
    aggregate.parameter = parameter_of(aggregate.function, *parameter, call.args[1]->offset);
  }
}

/// The last part of the path that an item of a `by` list reads; empty if it is no path.
std::string last_part(const Expr& expr) {
  const std::string& path = expr.op == Op::reference ? expr.reference.field.path : expr.name;
  return expr.op == Op::reference || expr.op == Op::member ? path.substr(path.rfind('.') + 1) : std::string();
}

}  // namespace

std::vector<std::string> check_aggregate(const ConditionDefinition& written, Condition& condition,
                                         Names& names, Diagnostics& diagnostics) {
  const Place place{.fact = condition.type,
                    .no_clock = "`by` or `compute`; use `time(this)`, the fact's own time"};
  std::vector<std::string> outputs;
  absl::flat_hash_set<std::string> taken;
  const auto add_output = [&](const std::string& name, const SourcePosition& position) {
    if (!name.empty() && !taken.insert(name).second) {
      diagnostics.error(position,
                        fmt::format("this aggregate has a value named `{}` already; name each differently, "
                                    "with `by: {{name: EXPR}}` if need be",
                                    name));
    }
    outputs.push_back(name);
  };
  for (const auto& [name, expr] : written.by) {
    NamedExpr by{name.value, names.resolve(expr, place)};
    if (by.name.empty()) by.name = last_part(*by.expr);
    if (by.name.empty() && !is_stand_in(by.expr)) {
      diagnostics.error(name.position,
                        "a `by` list takes field paths; name any other expression: `by: {name: EXPR}`");
    }
    add_output(by.name, name.position);
    condition.by.push_back(std::move(by));
  }
  for (const auto& [name, expr] : written.compute) {
    add_output(name.value, name.position);
    Aggregate& aggregate = condition.compute.emplace_back(Aggregate{.name = name.value});
    try {
      if (expr.parsed || expr.source.is_list() || expr.source.is_map())
        resolve_call(expr, aggregate, names, place);
    } catch (const ExprError& error) {
      diagnostics.error(expr.source.position_in_text(error.offset()), error.what());
    }
  }
  return outputs;
}

}  // namespace weir
