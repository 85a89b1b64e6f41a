#include <algorithm>

#include "core/json.h"
#include "core/number.h"
#include "expr/operation.h"
#include "expr/value_set.h"

namespace weir {
namespace {

bool list_has(std::span<const Value> list, const Value& wanted) {
  return std::ranges::any_of(list, [&](const Value& item) { return equal(item, wanted); });
}

bool equals_constant(const Value& value, const Value& constant) {
  return equal(value, constant) ||
         (value.is_list() && !constant.is_null() && list_has(value.list(), constant));
}

OperationPtr build_equality_to_constant(Operand operand, const Value& constant, bool wanted) {
  if (!is_canonical(constant)) {
    return make_operation([operand = std::move(operand), constant, wanted](Context& context) {
      return Value::of_bool(equals_constant(operand(context), constant) == wanted);
    });
  }
  return make_operation([operand = std::move(operand), constant, wanted](Context& context) {
    const Value value = operand(context);
    if (is_canonical(value)) [[likely]]
      return Value::of_bool(value.same_bits(constant) == wanted);
    return Value::of_bool(equals_constant(value, constant) == wanted);
  });
}

OperationPtr build_equality(const Expr& expr, Operands operands) {
  const bool wanted = expr.op == Op::equal;
  const auto is_constant = [&](std::size_t side) { return expr.args[side]->op == Op::constant; };
  // Of two constants, the one that is a list is the one whose elements count.
  if (is_constant(0) && (!is_constant(1) || !expr.args[0]->value().is_list()))
    return build_equality_to_constant(std::move(operands[1]), expr.args[0]->value(), wanted);
  if (is_constant(1))
    return build_equality_to_constant(std::move(operands[0]), expr.args[1]->value(), wanted);
  return make_operation(
      [left = std::move(operands[0]), right = std::move(operands[1]), wanted](Context& context) {
        const Value first = left(context);
        const Value second = right(context);
        return Value::of_bool(!first.is_null() && !second.is_null() && equal(first, second) == wanted);
      });
}

bool is_exact_as_real(const Value& value) {
  constexpr std::int64_t kLargest = std::int64_t{1} << 53;
  return value.kind() == Value::Kind::real || (value.kind() == Value::Kind::integer &&
                                               value.integer() >= -kLargest && value.integer() <= kLargest);
}

template <class Test>
OperationPtr build_ordering(Operands operands) {
  return make_operation([left = std::move(operands[0]), right = std::move(operands[1])](Context& context) {
    const Value first = left(context);
    const Value second = right(context);
    if (first.kind() == Value::Kind::integer && second.kind() == Value::Kind::integer)
      return Value::of_bool(Test()(first.integer(), second.integer()));
    if (is_exact_as_real(first) && is_exact_as_real(second))
      return Value::of_bool(Test()(to_real(first), to_real(second)));
    if (first.is_null() || second.is_null()) return Value::of_bool(false);
    const std::partial_ordering order = compare(first, second);
    if (order == std::partial_ordering::unordered)
      return count_error(context, "values of these types have no order");
    return Value::of_bool(Test()(std::is_gt(order), std::is_lt(order)));
  });
}

}  // namespace

OperationPtr build_comparison(const Expr& expr, Operands operands) {
  switch (expr.op) {
    case Op::less:
      return build_ordering<std::less<>>(std::move(operands));
    case Op::less_equal:
      return build_ordering<std::less_equal<>>(std::move(operands));
    case Op::greater:
      return build_ordering<std::greater<>>(std::move(operands));
    case Op::greater_equal:
      return build_ordering<std::greater_equal<>>(std::move(operands));
    default:
      return build_equality(expr, std::move(operands));
  }
}

OperationPtr build_membership(const Expr& expr, Operands operands) {
  if (expr.args[1]->op == Op::constant) {
    return make_operation([operand = std::move(operands[0]), set = prepare<ValueSet>(*expr.args[1])](
                              Context& context) { return Value::of_bool(set->admits(operand(context))); });
  }
  return make_operation([left = std::move(operands[0]), right = std::move(operands[1])](Context& context) {
    const Value wanted = left(context);
    const Value collection = right(context);
    if (wanted.is_null() || collection.is_null()) return Value::of_bool(false);
    if (collection.is_list()) return Value::of_bool(list_has(collection.list(), wanted));
    if (!is_object(collection)) return count_error(context, "`in` needs a list or a map on its right");
    return Value::of_bool(
        std::ranges::any_of(expand(collection, *context.arena).map(),
                            [&](const Member& member) { return equal(member.key, wanted); }));
  });
}

}  // namespace weir
