#include "core/arena.h"

#include <algorithm>

namespace weir {

void Arena::grow(std::size_t bytes) {
  constexpr std::size_t kSmallest = 256;
  constexpr std::size_t kLargest = std::size_t{1} << 20;
  const std::size_t size = std::max(bytes, std::clamp(capacity_ * 2, kSmallest, kLargest));
  start_ = next_ = blocks_.emplace_back(std::make_unique_for_overwrite<std::byte[]>(size)).get();
  end_ = start_ + size;
  capacity_ += size;
}

void Arena::keep_last_block() {
  blocks_.erase(blocks_.begin(), blocks_.end() - 1);
  capacity_ = static_cast<std::size_t>(end_ - start_);
}

}  // namespace weir
