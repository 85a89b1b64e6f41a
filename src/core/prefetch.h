#pragma once

#include <cstddef>
#include <cstdint>

namespace weir {

inline constexpr std::size_t kCacheLineBytes = 64;

/// Starts to bring memory into the cache. Any address will do.
[[gnu::always_inline]] inline void prefetch(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");  // Or GCC takes a function that only prefetches to have no effect, and drops its calls.
}

/// `bytes` is not 0.
[[gnu::always_inline]] inline void prefetch_bytes(const void* start, std::size_t bytes) {
  const auto first = reinterpret_cast<std::uintptr_t>(start);
  // The count must not depend on the alignment, or its branch could not be predicted.
  for (std::size_t offset = 0; offset < bytes; offset += kCacheLineBytes)
    prefetch(reinterpret_cast<const void*>(first + offset));
  prefetch(reinterpret_cast<const void*>(first + bytes - 1));
}

}  // namespace weir
