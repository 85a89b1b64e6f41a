#pragma once

#include <span>
#include <vector>

#include "rete/item.h"
#include "rete/trail.h"

namespace weir {

struct Partition;
struct Slice;

/// An item in a shard's queue.
struct Work {
  const Item* item;
  const Slice* slice;
};

/// Fetches what items will touch while earlier ones are handled. No result depends on it.
class Lookahead {
 public:
  explicit Lookahead(Partition& partition);

  /// Before the first item.
  void begin(std::span<const Work> work) const {
    for (std::size_t ahead = kFarthest; ahead > 0; ahead -= kGroup) fetch_group(work, -ahead);
  }
  /// Before the item at `position`.
  void fetch(std::span<const Work> work, std::size_t position) const {
    if (position % kGroup == 0) fetch_group(work, position);
  }

 private:
  /// A fetch that misses the TLB holds up what follows it, unless that is another fetch. So items go in
  /// groups, and each group is a step behind the one before it.
  static constexpr std::size_t kGroup = 8;
  static constexpr std::size_t kFarthest = Trail::kSteps * kGroup;

  struct PortTrails {
    std::vector<Trail> trails;
    bool gives_row = false;  ///< Its items' columns become a row of a window.
  };

  void fetch_group(std::span<const Work> work, std::size_t position) const;
  template <unsigned Step>
  void take_step(std::span<const Work> work, std::size_t position) const;

  std::vector<PortTrails> ports_;
  bool follows_ = false;
};

}  // namespace weir
