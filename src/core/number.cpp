#include "core/number.h"

#include <cmath>

namespace weir {
namespace {

std::weak_ordering compare_reals(double left, double right) {
  if (left < right) return std::weak_ordering::less;
  return left > right ? std::weak_ordering::greater : std::weak_ordering::equivalent;
}

// Rounding the integer keeps its order, so only a tie needs a closer look.
std::weak_ordering compare_integer_with_real(const Value& integer, double real) {
  const std::weak_ordering order = compare_reals(to_real(integer), real);
  return std::is_neq(order) ? order : to_wide(integer) <=> static_cast<WideInteger>(real);
}

}  // namespace

Value parse_number(std::string_view text) {
  const std::size_t start = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  if (text.size() == start || text[start] > '9' || text[start] < '.') return {};
  if (text[0] == '+') text.remove_prefix(1);
  if (std::int64_t integer = 0; parse_fully(text, integer)) return Value::of_integer(integer);
  if (std::uint64_t large = 0; parse_fully(text, large)) return Value::of_unsigned(large);
  if (double real = 0; parse_fully(text, real)) return Value::of_real(real);
  return {};
}

Value to_whole(const Value& number) {
  if (number.kind() != Value::Kind::real) return number;
  const double real = number.real();
  if (real < -0x1p63 || real >= 0x1p64) return {};
  const Value whole = real < 0 ? Value::of_integer(static_cast<std::int64_t>(real))
                               : Value::of_unsigned(static_cast<std::uint64_t>(real));
  return to_real(whole) == real ? whole : Value();
}

std::weak_ordering detail::compare_mixed_numbers(const Value& left, const Value& right) {
  const bool left_is_real = left.kind() == Value::Kind::real;
  const bool right_is_real = right.kind() == Value::Kind::real;
  if (left_is_real && right_is_real) return compare_reals(left.real(), right.real());
  if (right_is_real) return compare_integer_with_real(left, right.real());
  if (left_is_real) return 0 <=> compare_integer_with_real(right, left.real());
  return to_wide(left) <=> to_wide(right);
}

std::partial_ordering compare(const Value& left, const Value& right) {
  if (const Value first = to_number(left); !first.is_null()) {
    if (const Value second = to_number(right); !second.is_null()) return compare_numbers(first, second);
  }
  if (left.is_text() && right.is_text()) return left.text() <=> right.text();
  if (left.kind() == right.kind() &&
      (left.kind() == Value::Kind::time || left.kind() == Value::Kind::duration))
    return left.integer() <=> right.integer();
  return std::partial_ordering::unordered;
}

}  // namespace weir
