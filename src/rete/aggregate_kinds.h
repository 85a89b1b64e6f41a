#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "rete/accumulator.h"

// The kinds of accumulator, and what they share.

namespace weir {

std::unique_ptr<Accumulator> make_sum_accumulator(bool average);
std::unique_ptr<Accumulator> make_stddev_accumulator();
std::unique_ptr<Accumulator> make_extreme_accumulator(bool largest, Accumulator::Removal removal);
std::unique_ptr<Accumulator> make_percentile_accumulator(double percent, Accumulator::Removal removal);
/// For oldest, newest and collect.
std::unique_ptr<Accumulator> make_sequence_accumulator(AggregateFunction function, std::size_t limit,
                                                       Accumulator::Removal removal);

/// Null, as the result of an error.
inline Value failed_aggregate(Context& context) {
  ++context.errors;
  return {};
}

struct OrderedValue {
  Value value;
  std::uint64_t order = 0;
};

/// Members, oldest first. Unlike a std::deque it needs no memory while empty, and keeps what it has had.
class MemberQueue {
 public:
  std::span<const OrderedValue> members() const { return std::span(members_).subspan(gone_); }
  void push_back(const OrderedValue& member) { members_.push_back(member); }
  void pop_back() { members_.pop_back(); }
  void pop_front() {
    if (++gone_ * 2 < members_.size()) return;
    members_.erase(members_.begin(), members_.begin() + static_cast<std::ptrdiff_t>(std::exchange(gone_, 0)));
  }
  /// Removes the oldest member, if it is this one.
  void retire(std::uint64_t order) {
    if (!members().empty() && members().front().order == order) pop_front();
  }
  void clear() {
    members_.clear();
    gone_ = 0;
  }

 private:
  std::vector<OrderedValue> members_;
  std::size_t gone_ = 0;
};

}  // namespace weir
