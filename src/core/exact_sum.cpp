#include "core/exact_sum.h"

#include <algorithm>
#include <cmath>

#include "core/packing.h"

namespace weir {
namespace {

constexpr int kDigitBits = 32;
/// The digit that counts ones. Those below it reach down to the smallest double.
constexpr int kOnesDigit = 34;
/// Room above the highest digit for its pending carry.
constexpr int kCarryDigits = 4;
constexpr int kMaxDigits = 2 * kOnesDigit + kCarryDigits;

using Digits = std::span<const std::uint32_t>;

// Three digits hold more bits than a double; what is below them only breaks a tie.
double round_to_real(Digits digits, int first_digit) {
  while (!digits.empty() && digits.back() == 0) digits = digits.first(digits.size() - 1);
  const std::size_t below = digits.size() - std::min<std::size_t>(digits.size(), 3);
  WideInteger top = 0;
  for (std::size_t i = digits.size(); i > below; --i) top = top << kDigitBits | digits[i - 1];
  if (std::ranges::any_of(digits.first(below), [](std::uint32_t digit) { return digit != 0; })) top |= 1;
  return std::ldexp(static_cast<double>(top),
                    (first_digit + static_cast<int>(below) - kOnesDigit) * kDigitBits);
}

}  // namespace

void ExactSum::clear() {
  integers_ = 0;
  digits_.clear();
  real_count_ = 0;
}

void ExactSum::change_real(double real, int sign) {
  real_count_ += sign;
  if (real_count_ == 0) digits_.clear();
  if (real_count_ == 0 || real == 0) return;

  const auto bits = std::bit_cast<std::uint64_t>(real);
  const int exponent = static_cast<int>(bits >> 52 & 0x7ff);
  const std::uint64_t mantissa = (bits & ((1ULL << 52) - 1)) | (exponent != 0 ? 1ULL << 52 : 0);
  const int position = std::max(exponent, 1) - 1075 + kOnesDigit * kDigitBits;
  const int digit = position / kDigitBits;

  if (digits_.empty()) first_digit_ = digit;
  if (digit < first_digit_) {
    digits_.insert(digits_.begin(), first_digit_ - digit, 0);
    first_digit_ = digit;
  }
  const std::size_t index = digit - first_digit_;
  if (index >= digits_.size()) digits_.resize(index + 1);
  digits_[index] += (real < 0 ? -sign : sign) * (WideInteger{mantissa} << position % kDigitBits);
}

double ExactSum::real() const {
  if (digits_.empty()) return static_cast<double>(integers_);
  const int held_end = first_digit_ + static_cast<int>(digits_.size());
  const int first = std::min(first_digit_, kOnesDigit);
  const int end = std::max(held_end, kOnesDigit + 1) + kCarryDigits;

  std::array<std::uint32_t, kMaxDigits> magnitude;
  const auto carry_through = [&](int sign) {
    WideInteger carry = 0;
    for (int digit = first; digit < end; ++digit) {
      if (digit >= first_digit_ && digit < held_end) carry += sign * digits_[digit - first_digit_];
      if (digit == kOnesDigit) carry += sign * integers_;
      magnitude[digit - first] = static_cast<std::uint32_t>(carry);
      carry >>= kDigitBits;
    }
    return carry;
  };
  const bool negative = carry_through(1) < 0;
  if (negative) carry_through(-1);
  const double real = round_to_real(Digits(magnitude).first(end - first), first);
  return negative ? -real : real;
}

Value ExactSum::result() const {
  if (real_count_ == 0) return from_wide(integers_);
  const double sum = real();
  return std::isfinite(sum) ? Value::of_real(sum) : Value();
}

void save_wide(WideInteger wide, std::vector<Value>& saved) {
  saved.push_back(Value::of_integer(static_cast<std::int64_t>(wide >> 64)));
  saved.push_back(Value::of_unsigned(static_cast<std::uint64_t>(wide)));
}

WideInteger load_wide(const Value* halves) {
  return WideInteger{halves[0].integer()} << 64 | halves[1].large();
}

void ExactSum::save(std::vector<Value>& saved) const {
  save_wide(integers_, saved);
  saved.insert(saved.end(), {Value::of_integer(real_count_), Value::of_integer(first_digit_)});
  for (const WideInteger digit : digits_) save_wide(digit, saved);
}

void ExactSum::load(std::span<const Value> saved) {
  require_sound(saved.size() >= 4 && saved.size() % 2 == 0 && saved[3].large() < kMaxDigits);
  integers_ = load_wide(saved.data());
  real_count_ = static_cast<std::uint32_t>(saved[2].integer());
  first_digit_ = static_cast<std::int32_t>(saved[3].integer());
  for (std::size_t i = 4; i < saved.size(); i += 2) digits_.push_back(load_wide(&saved[i]));
  require_sound(first_digit_ + digits_.size() + kCarryDigits <= kMaxDigits);
}

}  // namespace weir
