#include <algorithm>
#include <cmath>

#include "core/exact_sum.h"
#include "core/json.h"
#include "core/time_text.h"
#include "core/unicode.h"
#include "expr/functions.h"

namespace weir {
namespace {

using Kind = Value::Kind;

Value not_a_number(Context& context) { return count_error(context, "the function takes a number"); }
Value in_range(const Value& result, Context& context) {
  return result.is_null() ? out_of_range(context) : result;
}
bool is_nanoseconds(const Value& value) {
  return value.kind() == Kind::time || value.kind() == Kind::duration;
}

Value size_of(Arguments arguments, Context& context) {
  const Value& value = arguments[0];
  if (value.is_text()) return Value::of_unsigned(count_characters(value.text()));
  if (value.is_list()) return Value::of_unsigned(value.list().size());
  if (is_object(value)) return Value::of_unsigned(expand(value, *context.arena).map().size());
  return count_error(context, "`size` takes text, a list or a map");
}

OperationPtr build_has(const Expr& /*call*/, Operands operands) {
  return make_operation([operand = std::move(operands[0])](Context& context) {
    return Value::of_bool(!operand(context).is_null());
  });
}

OperationPtr build_coalesce(const Expr& /*call*/, Operands operands) {
  return make_operation([operands = std::move(operands)](Context& context) {
    for (const Operand& operand : operands) {
      if (const Value value = operand(context); !value.is_null()) return value;
    }
    return Value();
  });
}

Value cast_to_number(const Value& value) {
  return value.kind() == Kind::boolean ? Value::of_integer(value.is_true() ? 1 : 0) : to_number(value);
}

Value cast_to_integer(Arguments arguments, Context& context) {
  if (is_nanoseconds(arguments[0])) return Value::of_integer(arguments[0].integer() / kSecond);
  const Value number = cast_to_number(arguments[0]);
  if (number.is_null()) return not_a_number(context);
  if (number.kind() != Kind::real) return number;
  if (std::abs(number.real()) < 0x1p63) return Value::of_integer(static_cast<std::int64_t>(number.real()));
  return in_range(to_whole(number), context);
}

Value cast_to_real(Arguments arguments, Context& context) {
  if (is_nanoseconds(arguments[0])) return Value::of_real(to_seconds(arguments[0].integer()));
  const Value number = cast_to_number(arguments[0]);
  return number.is_null() ? not_a_number(context) : Value::of_real(to_real(number));
}

Value absolute(Arguments arguments, Context& context) {
  if (arguments[0].kind() == Kind::duration) return Value::of_duration(std::abs(arguments[0].integer()));
  const Value number = to_number(arguments[0]);
  if (number.is_null()) return not_a_number(context);
  if (number.kind() == Kind::real) return Value::of_real(std::abs(number.real()));
  return to_wide(number) < 0 ? from_wide(-to_wide(number)) : number;
}

Value integer_if_whole(double real) {
  const Value whole = to_whole(Value::of_real(real));
  return whole.is_null() ? Value::of_real(real) : whole;
}

Value round_with(double (*round)(double), const Value& value, Context& context) {
  const Value number = to_number(value);
  if (number.is_null()) return not_a_number(context);
  return number.kind() == Kind::real ? integer_if_whole(round(number.real())) : number;
}

Value round_down(Arguments arguments, Context& context) {
  return round_with([](double real) { return std::floor(real); }, arguments[0], context);
}
Value round_up(Arguments arguments, Context& context) {
  return round_with([](double real) { return std::ceil(real); }, arguments[0], context);
}

Value round_to_nearest(Arguments arguments, Context& context) {
  if (arguments.size() == 1)
    return round_with([](double real) { return std::round(real); }, arguments[0], context);
  const Value digits = to_whole(to_number(arguments[1]));
  if (digits.is_null() || digits.large() > 15)
    return count_error(context, "`round` keeps from 0 to 15 digits");
  const Value number = to_number(arguments[0]);
  if (number.kind() != Kind::real) return number.is_null() ? not_a_number(context) : number;
  const double scale = std::pow(10.0, to_real(digits));
  const double size = std::abs(number.real());
  if (size * scale >= 0x1p52) return number;
  // Comparing with the halfway decimal rounds 1.005 up, as it is written, though its double lies just below.
  const double below = std::floor(size * scale);
  return integer_if_whole(
      std::copysign((size >= (below + 0.5) / scale ? below + 1 : below) / scale, number.real()));
}

Arguments list_or_several(Arguments arguments) {
  return arguments.size() == 1 ? one_or_many(arguments[0]) : arguments;
}

template <bool kGreatest>
Value extreme(Arguments arguments, Context& context) {
  Value best;
  for (const Value& item : list_or_several(arguments)) {
    if (item.is_null()) continue;
    const Value number = to_number(item);
    const Value& value = number.is_null() ? item : number;
    const std::partial_ordering order = compare(value, best.is_null() ? value : best);
    if (order == std::partial_ordering::unordered)
      return count_error(context, "values of these types have no order");
    if (best.is_null() || (kGreatest ? std::is_gt(order) : std::is_lt(order))) best = value;
  }
  return best;
}

Value sum_of(Arguments arguments, Context& context) {
  if (arguments.size() == 1 && arguments[0].is_null()) return {};
  thread_local ExactSum sum;
  sum.clear();
  for (const Value& item : list_or_several(arguments)) {
    if (item.is_null()) continue;
    const Value number = to_number(item);
    if (number.is_null()) return not_a_number(context);
    sum.add(number);
  }
  return in_range(sum.result(), context);
}

constexpr std::array kFunctions{
    Function{"size(x)", 1, 1, strict<size_of>},
    Function{"has(field)", 1, 1, build_has},
    Function{"coalesce(a, b, ...)", 1, Function::kAnyNumber, build_coalesce},
    Function{"int(x)", 1, 1, strict<cast_to_integer>},
    Function{"double(x)", 1, 1, strict<cast_to_real>},
    Function{"abs(x)", 1, 1, strict<absolute>},
    Function{"round(x) or round(x, digits)", 1, 2, strict<round_to_nearest>},
    Function{"floor(x)", 1, 1, strict<round_down>},
    Function{"ceil(x)", 1, 1, strict<round_up>},
    Function{"min(list) or min(a, b, ...)", 1, Function::kAnyNumber, eager<extreme<false>>},
    Function{"max(list) or max(a, b, ...)", 1, Function::kAnyNumber, eager<extreme<true>>},
    Function{"sum(list) or sum(a, b, ...)", 1, Function::kAnyNumber, eager<sum_of>},
};

}  // namespace

std::span<const Function> general_functions() { return kFunctions; }

}  // namespace weir
