#include "rete/index.h"

namespace weir {

/// Moves later buckets back over the gap, so that no probe ends early and no tombstone is left.
void Index::vacate(Bucket& bucket) {
  auto gap = static_cast<std::size_t>(&bucket - buckets_.data());
  const auto distance = [&](std::size_t from, std::size_t to) {
    return to - from + (to < from ? capacity_ : 0);
  };
  for (std::size_t i = following(gap); buckets_[i].newest != nullptr; i = following(i)) {
    if (distance(home(buckets_[i].hash), i) < distance(gap, i)) continue;
    buckets_[gap] = buckets_[i];
    gap = i;
  }
  buckets_[gap] = {};
  constexpr std::size_t kWorthShrinking = 256;
  if (--used_ < capacity_ / 16 && capacity_ > kWorthShrinking) resize(capacity_ / 4);
}

void Index::resize(std::size_t capacity) {
  const std::vector<Bucket> old = std::exchange(buckets_, std::vector<Bucket>(capacity));
  bytes_.add(capacity * sizeof(Bucket));
  bytes_.subtract(old.size() * sizeof(Bucket));
  capacity_ = capacity;
  // A table that fits in the cache is kept sparse, for short probes; a large one dense, for memory.
  constexpr std::size_t kFitsCache = std::size_t{1} << 20;
  most_used_ = capacity < kFitsCache ? capacity / 2 : capacity * 3 / 4;
  for (const Bucket& bucket : old) {
    if (bucket.newest == nullptr) continue;
    std::size_t i = home(bucket.hash);
    while (buckets_[i].newest != nullptr) i = following(i);
    buckets_[i] = bucket;
  }
}

}  // namespace weir
