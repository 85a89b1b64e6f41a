#pragma once

#include <algorithm>
#include <vector>

#include "rete/index.h"

namespace weir {

/// The keys under which a store has lost facts to the memory limit, so that no `not` passes for want of them.
/// Its size is fixed: keys that share a cell are taken for each other, which errs toward silence.
class Losses {
 public:
  /// The fact would have been there until this time.
  void note(KeyHash hash, Time until) {
    cells_.resize(kCells, kNoTime);
    cells_[hash % kCells] = std::max(cells_[hash % kCells], until);
    latest_ = std::max(latest_, until);
  }

  /// When the last of them would have gone.
  Time latest() const { return latest_; }
  bool covers(KeyHash hash, Time now) const { return now < latest_ && now < cells_[hash % kCells]; }

 private:
  static constexpr std::size_t kCells = std::size_t{1} << 15;

  std::vector<Time> cells_;
  Time latest_ = kNoTime;
};

}  // namespace weir
