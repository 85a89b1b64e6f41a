#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace weir {

/// Finds which of many closed intervals hold a point. They are sorted by their lower bounds, and the middle
/// of each stretch knows the highest bound in it.
template <class Point>
class IntervalTree {
 public:
  struct Interval {
    Point low;
    Point high;
    std::uint32_t target = 0;
    Point highest_around{};
  };

  explicit IntervalTree(std::vector<Interval> intervals) : intervals_(std::move(intervals)) {
    std::ranges::sort(intervals_, {}, &Interval::low);
    if (!intervals_.empty()) note_highest(intervals_);
  }

  /// Calls `visit` with the target of each interval that holds the point.
  template <class Visit>
  void find(Point point, const Visit& visit) const {
    search(intervals_, point, visit);
  }

 private:
  static Point note_highest(std::span<Interval> stretch) {
    const std::size_t half = stretch.size() / 2;
    Point highest = stretch[half].high;
    for (const auto side : {stretch.first(half), stretch.subspan(half + 1)}) {
      if (!side.empty()) highest = std::max(highest, note_highest(side));
    }
    return stretch[half].highest_around = highest;
  }

  template <class Visit>
  static void search(std::span<const Interval> stretch, Point point, const Visit& visit) {
    while (!stretch.empty()) {
      const std::size_t half = stretch.size() / 2;
      const Interval& middle = stretch[half];
      if (middle.highest_around < point) return;
      if (middle.low <= point) {
        if (point <= middle.high) visit(middle.target);
        search(stretch.subspan(half + 1), point, visit);
      }
      stretch = stretch.first(half);
    }
  }

  std::vector<Interval> intervals_;
};

}  // namespace weir
