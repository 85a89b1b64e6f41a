#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>
#include <vector>

namespace weir::oracle {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  /// Both ends included.
  int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }
  bool chance(int percent) { return between(0, 99) < percent; }
  std::string digit(int low, int high) { return std::to_string(between(low, high)); }

  std::string pick(std::initializer_list<std::string> choices) {
    return choices.begin()[engine_() % choices.size()];
  }
  int pick_number(std::initializer_list<int> choices) { return choices.begin()[engine_() % choices.size()]; }
  template <class T>
  T among(const std::vector<T>& choices) {
    return choices[engine_() % choices.size()];
  }
  std::string among(const std::vector<std::string>& choices, const std::string& if_none) {
    return choices.empty() ? if_none : among(choices);
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace weir::oracle
