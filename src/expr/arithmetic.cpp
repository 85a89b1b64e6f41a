#include <cmath>

#include "core/time_text.h"
#include "expr/operation.h"

namespace weir {
namespace {

using Kind = Value::Kind;

Value division_by_zero(Context& context) { return count_error(context, "division by zero"); }
Value wrong_types(Context& context) {
  return count_error(context, "the operator does not take values of these types");
}

Value checked_integer(WideInteger integer, Context& context) {
  const Value value = from_wide(integer);
  return value.is_null() ? out_of_range(context) : value;
}

Value checked_real(double real, Context& context) {
  return std::isfinite(real) ? Value::of_real(real) : out_of_range(context);
}

Value checked_nanoseconds(Kind kind, WideInteger wide, Context& context) {
  const std::int64_t nanoseconds = narrow_nanoseconds(wide);
  if (nanoseconds == kNoTime) return out_of_range(context);
  return kind == Kind::time ? Value::of_time(nanoseconds) : Value::of_duration(nanoseconds);
}

Value remainder_of(const Value& left, const Value& right, Context& context) {
  const Value dividend = to_whole(left);
  const Value divisor = to_whole(right);
  if (dividend.is_null() || divisor.is_null()) return count_error(context, "`%` takes integers");
  return to_wide(divisor) == 0 ? division_by_zero(context) : from_wide(to_wide(dividend) % to_wide(divisor));
}

Value on_numbers(Op op, const Value& left, const Value& right, Context& context) {
  if (op == Op::remainder) return remainder_of(left, right, context);
  if (op == Op::divide)
    return to_real(right) == 0 ? division_by_zero(context)
                               : checked_real(to_real(left) / to_real(right), context);
  const int sign = op == Op::subtract ? -1 : 1;
  if (left.kind() == Kind::real || right.kind() == Kind::real)
    return checked_real(
        op == Op::multiply ? to_real(left) * to_real(right) : to_real(left) + sign * to_real(right), context);
  if (op != Op::multiply) return checked_integer(to_wide(left) + sign * to_wide(right), context);
  WideInteger product = 0;
  return __builtin_mul_overflow(to_wide(left), to_wide(right), &product) ? out_of_range(context)
                                                                         : checked_integer(product, context);
}

Value scale_duration(Op op, Duration duration, const Value& factor, Context& context) {
  if (op == Op::divide && to_real(factor) == 0) return division_by_zero(context);
  if (factor.kind() != Kind::real)
    return checked_nanoseconds(
        Kind::duration, op == Op::divide ? duration / to_wide(factor) : duration * to_wide(factor), context);
  const auto real = static_cast<double>(duration);
  const double scaled = std::round(op == Op::divide ? real / factor.real() : real * factor.real());
  return std::abs(scaled) < 0x1p63 ? Value::of_duration(static_cast<Duration>(scaled))
                                   : out_of_range(context);
}

Value on_times(Op op, const Value& left, const Value& right, Context& context) {
  const auto are = [&](Kind first, Kind second) { return left.kind() == first && right.kind() == second; };
  const bool shifts = are(Kind::time, Kind::duration) || are(Kind::duration, Kind::duration);
  const WideInteger first = left.integer();
  if (op == Op::add && shifts) return checked_nanoseconds(left.kind(), first + right.integer(), context);
  if (op == Op::add && are(Kind::duration, Kind::time)) return on_times(op, right, left, context);
  if (op == Op::subtract && (shifts || are(Kind::time, Kind::time)))
    return checked_nanoseconds(shifts ? left.kind() : Kind::duration, first - right.integer(), context);
  if (op == Op::divide && are(Kind::duration, Kind::duration))
    return on_numbers(op, Value::of_integer(left.integer()), Value::of_integer(right.integer()), context);
  if ((op == Op::multiply || op == Op::divide) && left.kind() == Kind::duration &&
      !to_number(right).is_null())
    return scale_duration(op, left.integer(), to_number(right), context);
  if (op == Op::multiply && right.kind() == Kind::duration && !to_number(left).is_null())
    return scale_duration(op, right.integer(), to_number(left), context);
  return wrong_types(context);
}

Value calculate(Op op, const Value& left, const Value& right, Context& context) {
  const Value first = to_number(left);
  const Value second = to_number(right);
  if (!first.is_null() && !second.is_null()) return on_numbers(op, first, second, context);
  if (left.is_null() || right.is_null()) return {};
  if (op == Op::add && left.is_list() && right.is_list())
    return join_lists(left.list(), right.list(), context);
  return on_times(op, left, right, context);
}

/// False where the general case must decide.
template <Op kOp>
bool on_small_integers(std::int64_t left, std::int64_t right, std::int64_t& result) {
  if constexpr (kOp == Op::add) return !__builtin_add_overflow(left, right, &result);
  if constexpr (kOp == Op::subtract) return !__builtin_sub_overflow(left, right, &result);
  if constexpr (kOp == Op::multiply) return !__builtin_mul_overflow(left, right, &result);
  if (kOp != Op::remainder || right <= 0) return false;
  result = left % right;
  return true;
}

template <Op kOp>
OperationPtr build_binary(Operand left, Operand right) {
  return make_operation([left = std::move(left), right = std::move(right)](Context& context) {
    const Value first = left(context);
    const Value second = right(context);
    std::int64_t result = 0;
    if (first.kind() == Kind::integer && second.kind() == Kind::integer &&
        on_small_integers<kOp>(first.integer(), second.integer(), result))
      return Value::of_integer(result);
    return calculate(kOp, first, second, context);
  });
}

}  // namespace

OperationPtr build_arithmetic(const Expr& expr, Operands operands) {
  switch (expr.op) {
    case Op::negate:
      return build_binary<Op::multiply>(std::move(operands[0]), Operand(Value::of_integer(-1)));
    case Op::add:
      return build_binary<Op::add>(std::move(operands[0]), std::move(operands[1]));
    case Op::subtract:
      return build_binary<Op::subtract>(std::move(operands[0]), std::move(operands[1]));
    case Op::multiply:
      return build_binary<Op::multiply>(std::move(operands[0]), std::move(operands[1]));
    case Op::divide:
      return build_binary<Op::divide>(std::move(operands[0]), std::move(operands[1]));
    default:
      return build_binary<Op::remainder>(std::move(operands[0]), std::move(operands[1]));
  }
}

}  // namespace weir
