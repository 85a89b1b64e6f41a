#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/search_near.h"

namespace weir {

/// Finds which of many closed intervals hold a point. They are sorted by their lower bounds. From the last
/// one that starts early enough, a search goes backwards and jumps over those that end too early.
template <class Point>
class IntervalList {
 public:
  struct Interval {
    Point low;
    Point high;
    std::uint32_t target = 0;
  };

  explicit IntervalList(std::vector<Interval> intervals) : nodes_(1) {
    std::ranges::sort(intervals, {}, [](const Interval& one) { return std::pair(one.low, one.high); });
    std::vector<std::uint32_t> depths(1);
    for (const auto& [low, high, target] : intervals) {
      auto higher = static_cast<std::uint32_t>(nodes_.size() - 1);
      while (higher != 0 && nodes_[higher].high <= high) higher = nodes_[higher].higher;
      // Two leaps of the same length make one, so that any ancestor is a logarithmic number away.
      const std::uint32_t once = nodes_[higher].leap;
      const std::uint32_t twice = nodes_[once].leap;
      const bool joins = depths[higher] - depths[once] == depths[once] - depths[twice];
      lows_.push_back(low);
      nodes_.push_back({high, target, higher, joins ? twice : higher});
      depths.push_back(depths[higher] + 1);
    }
  }

  /// Calls `visit` with the target of each interval that holds the point.
  template <class Visit>
  void find(Point point, const Visit& visit) const {
    std::size_t index = partition_point_branchless<Point>(lows_, [&](Point low) { return low <= point; });
    while (index != 0) {
      const Node& node = nodes_[index];
      if (point <= node.high) {
        visit(node.target);
        --index;
      } else {
        index = node.leap != 0 && nodes_[node.leap].high < point ? node.leap : node.higher;
      }
    }
  }

 private:
  struct Node {
    Point high{};
    std::uint32_t target = 0;
    std::uint32_t higher = 0;  ///< The nearest earlier interval that ends later.
    std::uint32_t leap = 0;    ///< One that following `higher` leads to.
  };

  std::vector<Point> lows_;
  std::vector<Node> nodes_;  ///< In the same order, but from index 1: 0 stands for no interval.
};

}  // namespace weir
