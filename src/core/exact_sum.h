#pragma once

#include <cstdint>
#include <vector>

#include "core/number.h"

namespace weir {

/// As two integers, the high half first.
void save_wide(WideInteger wide, std::vector<Value>& saved);
WideInteger load_wide(const Value* halves);

/// A sum that is never rounded until it is read, so neither order nor what has been removed shows in it.
/// Integers need no memory beyond the object.
class ExactSum {
 public:
  /// `number.is_number()`.
  void add(const Value& number) { change(number, 1); }
  /// Takes out a number that was added.
  void remove(const Value& number) { change(number, -1); }
  /// Keeps its memory.
  void clear();

  /// An integer if it holds only integers, else the nearest real. Null on overflow.
  Value result() const;
  /// The nearest double, which may be infinite.
  double real() const;

  /// Appends its state, in a form that is stored.
  void save(std::vector<Value>& saved) const;
  /// Throws BadState.
  void load(std::span<const Value> saved);

 private:
  void change(const Value& number, int sign) {
    if (number.kind() == Value::Kind::real) {
      change_real(number.real(), sign);
    } else {
      integers_ += sign * to_wide(number);
    }
  }
  void change_real(double real, int sign);

  WideInteger integers_ = 0;
  /// The reals, in base 2^32 from digit `first_digit_` up, with carries left pending.
  std::vector<WideInteger> digits_;
  std::int32_t first_digit_ = 0;
  std::uint32_t real_count_ = 0;
};

}  // namespace weir
