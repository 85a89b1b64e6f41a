#include "rete/index.h"

namespace weir {
namespace {

/// A table with fewer buckets is kept sparse, for short probes; a larger one dense, for memory.
constexpr std::size_t kLargeTable = std::size_t{1} << 21;

std::size_t capacity_for(std::size_t keys) {
  return std::max(std::min(2 * keys, kLargeTable - 1), keys + keys / 3);
}

}  // namespace

/// Moves later buckets back over the gap, so that no probe ends early and no tombstone is left.
void Index::vacate(Bucket& bucket) {
  auto gap = static_cast<std::size_t>(&bucket - buckets_);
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

void Index::grow() { resize(capacity_ + (capacity_ < kLargeTable ? capacity_ : capacity_ / 8)); }

void Index::swap(Index& other) noexcept {
  std::swap(pages_, other.pages_);
  std::swap(buckets_, other.buckets_);
  std::swap(capacity_, other.capacity_);
  std::swap(used_, other.used_);
  std::swap(most_used_, other.most_used_);
  bucket_bytes_.swap(other.bucket_bytes_);
}

void Index::reserve(std::size_t keys) {
  if (keys > most_used_) resize(capacity_for(keys));
}

void Index::fit() {
  const std::size_t needed = std::max(kSmallest, capacity_for(used_));
  if (capacity_ > needed + needed / 4) resize(needed);
}

void Index::resize(std::size_t capacity) {
  const std::span<const Bucket> old(buckets_, used_ == 0 ? 0 : capacity_);
  const Pages old_pages = std::exchange(pages_, Pages(capacity * sizeof(Bucket)));
  buckets_ = reinterpret_cast<Bucket*>(pages_.data());
  bytes_.subtract(bucket_bytes());
  bucket_bytes_.set(capacity * sizeof(Bucket));
  bytes_.add(bucket_bytes());
  capacity_ = capacity;
  most_used_ = capacity < kLargeTable ? capacity / 2 : capacity * 4 / 5;

  // Buckets lie in the order of their hashes, so the new table fills from the front as the old one empties,
  // and the two never take their full memory at once.
  constexpr std::size_t kPerPage = Pages::kHuge / sizeof(Bucket);
  for (std::size_t from = 0; from < old.size(); ++from) {
    if (from % kPerPage == 0 && from > 0) old_pages.discard((from - kPerPage) * sizeof(Bucket));
    if (old[from].newest == nullptr) continue;
    std::size_t to = home(old[from].hash);
    while (buckets_[to].newest != nullptr) to = following(to);
    buckets_[to] = old[from];
  }
}

}  // namespace weir
