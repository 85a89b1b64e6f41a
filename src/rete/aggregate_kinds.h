#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/prefetch.h"
#include "rete/accumulator.h"

// The kinds of accumulator, and what they share.

namespace weir {

std::unique_ptr<SavableAccumulator> make_sum_accumulator(bool average);
std::unique_ptr<SavableAccumulator> make_stddev_accumulator();
std::unique_ptr<SavableAccumulator> make_distinct_accumulator(bool copies_values);
std::unique_ptr<SavableAccumulator> make_extreme_accumulator(bool largest, Accumulator::Removal removal);
std::unique_ptr<SavableAccumulator> make_percentile_accumulator(double percent, Accumulator::Removal removal);
/// For members that leave. It turns into the one above when it has many.
std::unique_ptr<Accumulator> make_small_percentile_accumulator(double percent);
/// These two are for oldest, newest and collect. Only the second lets members leave in any order.
std::unique_ptr<SavableAccumulator> make_queued_sequence(AggregateFunction function, std::size_t limit,
                                                         Accumulator::Removal removal);
std::unique_ptr<Accumulator> make_sorted_sequence(AggregateFunction function, std::size_t limit);

/// The place of a percentile among sorted members, from 1; 0 if there are none.
inline std::size_t nearest_rank(double percent, std::size_t count) {
  // 99.9 is a little more than that as a double, yet its rank among 1,000 is 999.
  constexpr double kBelowRounding = 1 - 1e-15;
  const double rank = std::ceil(percent * static_cast<double>(count) / 100 * kBelowRounding);
  return std::min(static_cast<std::size_t>(std::max(rank, 1.0)), count);
}

struct OrderedValue {
  Value value;
  std::uint64_t order = 0;
};

/// Members, oldest first. Unlike a std::deque it needs no memory while empty, and keeps what it has had.
template <class Kept>
class MemberQueue {
 public:
  std::span<const Kept> members() const { return std::span(members_).subspan(gone_); }
  void push_back(const Kept& member) { members_.push_back(member); }
  void pop_back() { members_.pop_back(); }
  void pop_front() {
    if (++gone_ * 2 < members_.size()) return;
    members_.erase(members_.begin(), members_.begin() + static_cast<std::ptrdiff_t>(std::exchange(gone_, 0)));
  }
  void prefetch_ends() const {
    prefetch(members_.data() + gone_);
    prefetch(members_.data() + members_.size());
  }
  void clear() {
    members_.clear();
    gone_ = 0;
  }

 private:
  std::vector<Kept> members_;
  std::size_t gone_ = 0;
};

}  // namespace weir
