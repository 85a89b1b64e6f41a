#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace weir {

/// A set of small numbers that is emptied in constant time, but for once in 65,535 times, and never
/// allocates.
class MarkSet {
 public:
  explicit MarkSet(std::size_t limit) : rounds_(limit), marked_(limit) {}

  void clear() {
    if (++round_ == 0) [[unlikely]] {
      std::ranges::fill(rounds_, 0);
      round_ = 1;
    }
    count_ = 0;
  }
  void add(std::uint32_t number) {
    if (has(number)) return;
    rounds_[number] = round_;
    marked_[count_++] = number;
  }
  bool has(std::uint32_t number) const { return rounds_[number] == round_; }
  /// In the order in which they were added.
  std::span<const std::uint32_t> marked() const { return {marked_.data(), count_}; }

 private:
  std::vector<std::uint16_t> rounds_;  ///< Narrow, to spare the cache.
  std::vector<std::uint32_t> marked_;
  std::size_t count_ = 0;
  std::uint16_t round_ = 1;
};

}  // namespace weir
