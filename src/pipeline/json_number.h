#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "core/number.h"

namespace weir {

namespace detail {

inline constexpr auto kPowersOfTen = [] {
  std::array<std::uint64_t, 20> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

/// Appends the digits at `text` to `number`, and gives their end. It takes eight bytes at a time, since a
/// loop over digits mispredicts whenever their count changes.
template <bool kKeep>
[[gnu::always_inline]] inline const char* read_digits(const char* text, std::uint64_t& number) {
  constexpr std::uint64_t kEachByte = 0x0101010101010101;
  while (true) {
    std::uint64_t word = 0;
    std::memcpy(&word, text, sizeof word);
    word ^= '0' * kEachByte;
    const std::uint64_t others = (word | (word + (0x80 - 10) * kEachByte)) & (0x80 * kEachByte);
    const unsigned count = static_cast<unsigned>(std::countr_zero(others)) / 8;
    if (kKeep && count != 0) {
      word <<= 64 - 8 * count;
      word = (word * (10 << 8 | 1)) >> 8 & 0x00ff00ff00ff00ff;
      word = (word * (100 << 16 | 1)) >> 16 & 0x0000ffff0000ffff;
      number = number * kPowersOfTen[count] + ((word * (10000ULL << 32 | 1)) >> 32);
    }
    if (others != 0) return text + count;
    text += sizeof word;
  }
}

}  // namespace detail

/// Reads a JSON number that has no exponent and at most 19 digits, or 18 if it is a negative integer, and
/// gives its end. Null for anything else. Sets `value` only if `kKeep`. 8 readable bytes follow the number.
template <bool kKeep>
[[gnu::always_inline]] inline const char* read_plain_number(const char* text, Value& value) {
  constexpr std::ptrdiff_t kMostBytes = 19;
  constexpr std::uint64_t kLargestExactReal = std::uint64_t{1} << 53;
  const bool negative = *text == '-';
  const char* const first = negative ? text + 1 : text;
  std::uint64_t digits = 0;
  const char* const point = detail::read_digits<kKeep>(first, digits);
  if (point == first || (*first == '0' && point != first + 1) || point - text > kMostBytes) [[unlikely]]
    return nullptr;
  if (*point != '.') {
    if (kKeep)
      value = negative ? Value::of_integer(-static_cast<std::int64_t>(digits)) : Value::of_unsigned(digits);
    return point;
  }
  const char* const end = detail::read_digits<kKeep>(point + 1, digits);
  if (end == point + 1 || end - first > kMostBytes + 1) return nullptr;
  if (kKeep && digits > kLargestExactReal) {
    value = parse_number({text, end});
  } else if (kKeep) {
    // Both are exact as doubles, so the quotient is rounded once.
    const double real = static_cast<double>(static_cast<std::int64_t>(digits)) /
                        static_cast<double>(static_cast<std::int64_t>(detail::kPowersOfTen[end - point - 1]));
    value = Value::of_real(negative ? -real : real);
  }
  return end;
}

}  // namespace weir
