#include <boost/multiprecision/cpp_int.hpp>

#include <cmath>

#include "core/exact_sum.h"
#include "core/packing.h"
#include "rete/aggregate_kinds.h"

namespace weir {
namespace {

/// Sums numbers, or durations. While it holds both, it has no result.
class SumAccumulator final : public SavableAccumulator {
 public:
  explicit SumAccumulator(bool average) : average_(average) {}

  bool add(std::uint64_t /*order*/, const Value& value) override {
    if (const Value number = to_number(value); !number.is_null()) {
      numbers_.add(number);
      ++number_count_;
    } else if (value.kind() == Value::Kind::duration) {
      durations_ += value.integer();
      ++duration_count_;
    } else {
      return value.is_null();
    }
    return true;
  }

  void remove(std::uint64_t /*order*/, const Value& value) override {
    if (const Value number = to_number(value); !number.is_null()) {
      numbers_.remove(number);
      --number_count_;
    } else if (value.kind() == Value::Kind::duration) {
      durations_ -= value.integer();
      --duration_count_;
    }
  }

  void clear() override {
    numbers_.clear();
    durations_ = 0;
    number_count_ = duration_count_ = 0;
  }

  Value result(Context& context) const override {
    if (duration_count_ != 0) {
      const WideInteger nanoseconds = average_ ? durations_ / duration_count_ : durations_;
      if (number_count_ != 0)
        return count_error(context, "an aggregate was given both numbers and durations");
      if (nanoseconds < INT64_MIN || nanoseconds > INT64_MAX) return out_of_range(context);
      return Value::of_duration(static_cast<Duration>(nanoseconds));
    }
    if (!average_) {
      const Value sum = numbers_.result();
      return sum.is_null() ? out_of_range(context) : sum;
    }
    if (number_count_ == 0) return {};
    const double mean = numbers_.real() / static_cast<double>(number_count_);
    return std::isfinite(mean) ? Value::of_real(mean) : out_of_range(context);
  }

  void save(std::vector<Value>& saved, Arena& /*arena*/) const override {
    saved.insert(saved.end(), {Value::of_integer(number_count_), Value::of_integer(duration_count_)});
    save_wide(durations_, saved);
    numbers_.save(saved);
  }

  void load(std::span<const Value> saved) override {
    require_sound(saved.size() >= 4);
    number_count_ = saved[0].integer();
    duration_count_ = saved[1].integer();
    durations_ = load_wide(&saved[2]);
    numbers_.load(saved.subspan(4));
  }

 private:
  bool average_;
  std::int64_t number_count_ = 0;
  std::int64_t duration_count_ = 0;
  WideInteger durations_ = 0;
  ExactSum numbers_;
};

/// Works from the exact sums of the numbers and of their squares, which it keeps as whole multiples of a
/// power of two.
class StddevAccumulator final : public SavableAccumulator {
 public:
  bool add(std::uint64_t /*order*/, const Value& value) override {
    return change(value, 1) || value.is_null();
  }
  void remove(std::uint64_t /*order*/, const Value& value) override { change(value, -1); }

  void clear() override {
    count_ = 0;
    unit_ = 0;
    sum_ = 0;
    squares_ = 0;
  }

  Value result(Context& /*context*/) const override {
    if (count_ == 0) return {};
    // The variance, times the square of the count.
    Exact spread = squares_ * count_ - sum_ * sum_;
    if (spread.is_zero()) return Value::of_real(0);
    // Its leading bits, cut off at an even place, are the same whatever the unit.
    constexpr int kKeptBits = 62;
    const int halvings = static_cast<int>(msb(spread) / 2) - kKeptBits / 2;
    if (halvings >= 0) {
      spread >>= 2 * halvings;
    } else {
      spread <<= -2 * halvings;
    }
    const long double root = std::sqrt(static_cast<long double>(spread.convert_to<std::uint64_t>()));
    return Value::of_real(static_cast<double>(std::ldexp(root / count_, halvings + unit_)));
  }

  void save(std::vector<Value>& saved, Arena& arena) const override {
    saved.insert(saved.end(), {Value::of_integer(count_), Value::of_integer(unit_)});
    for (const Exact* exact : {&sum_, &squares_}) saved.push_back(copy(Value::of_text(exact->str()), arena));
  }

  void load(std::span<const Value> saved) override {
    require_sound(saved.size() == 4 && saved[2].is_text() && saved[3].is_text());
    count_ = saved[0].integer();
    unit_ = static_cast<int>(saved[1].integer());
    sum_ = Exact(std::string(saved[2].text()));
    squares_ = Exact(std::string(saved[3].text()));
  }

 private:
  /// Needs the heap only beyond this many bits, which takes numbers of very different sizes.
  static constexpr unsigned kInlineBits = 384;
  using Exact = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<kInlineBits>,
                                              boost::multiprecision::et_off>;

  bool change(const Value& value, int sign) {
    const Value number = to_number(value);
    if (number.is_null()) return false;
    constexpr int kDigits = std::numeric_limits<double>::digits;
    int exponent = 0;
    Exact multiple;
    if (number.kind() == Value::Kind::real) {
      multiple =
          static_cast<std::int64_t>(std::frexp(number.real(), &exponent) * (std::int64_t{1} << kDigits));
      exponent -= kDigits;
    } else {
      multiple = to_wide(number);
    }
    if (exponent < unit_) {
      sum_ <<= unit_ - exponent;
      squares_ <<= 2 * (unit_ - exponent);
      unit_ = exponent;
    }
    multiple <<= exponent - unit_;
    if (sign > 0) {
      sum_ += multiple;
      squares_ += multiple * multiple;
    } else {
      sum_ -= multiple;
      squares_ -= multiple * multiple;
    }
    count_ += sign;
    return true;
  }

  std::int64_t count_ = 0;
  int unit_ = 0;  ///< `sum_` counts in units of 2 to this power, and `squares_` in the square of that.
  Exact sum_;
  Exact squares_;
};

}  // namespace

std::unique_ptr<SavableAccumulator> make_sum_accumulator(bool average) {
  return std::make_unique<SumAccumulator>(average);
}
std::unique_ptr<SavableAccumulator> make_stddev_accumulator() {
  return std::make_unique<StddevAccumulator>();
}

}  // namespace weir
