#pragma once

#include <charconv>
#include <compare>
#include <string_view>

#include "core/value.h"

namespace weir {

/// Wide enough for every integer value, and for any sum of them.
using WideInteger = __int128;

/// Whether `std::from_chars` takes all of the text.
template <class Number, class... Base>
bool parse_fully(std::string_view text, Number& number, Base... base) {
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  return error == std::errc() && stop == text.data() + text.size();
}

/// The number that decimal text spells (7, -007, +1.5, .5, 1e3), or null. An integer beyond 64 bits is a
/// real.
Value parse_number(std::string_view text);

/// The number that a value is or spells, or null.
inline Value to_number(const Value& value) {
  if (value.is_number()) return value;
  return value.is_text() ? parse_number(value.text()) : Value();
}

/// Of an integer or a large.
inline WideInteger to_wide(const Value& integer) {
  return integer.kind() == Value::Kind::large ? WideInteger{integer.large()} : WideInteger{integer.integer()};
}
/// Null if it fits neither int64 nor uint64.
inline Value from_wide(WideInteger integer) {
  if (integer < INT64_MIN || integer > UINT64_MAX) return {};
  return integer < 0 ? Value::of_integer(static_cast<std::int64_t>(integer))
                     : Value::of_unsigned(static_cast<std::uint64_t>(integer));
}

/// The nearest double to a number.
inline double to_real(const Value& number) {
  if (number.kind() == Value::Kind::real) return number.real();
  return number.kind() == Value::Kind::large ? static_cast<double>(number.large())
                                             : static_cast<double>(number.integer());
}
/// The integer or large that a number equals, or null.
Value to_whole(const Value& number);

namespace detail {
std::weak_ordering compare_mixed_numbers(const Value& left, const Value& right);
}  // namespace detail

/// The exact order of two numbers of any kind.
inline std::weak_ordering compare_numbers(const Value& left, const Value& right) {
  if (left.kind() == Value::Kind::integer && right.kind() == Value::Kind::integer)
    return left.integer() <=> right.integer();
  return detail::compare_mixed_numbers(left, right);
}

/// The order behind `<`. Numbers, in quotes too, go by size, and so do two times or two durations. Two texts
/// that do not both spell numbers go by code point. Any other pair, and so any with a null, is unordered.
std::partial_ordering compare(const Value& left, const Value& right);

}  // namespace weir
