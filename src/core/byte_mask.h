#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace weir {

inline constexpr std::size_t kMaskedBytes = 16;

/// A bit for each of the kMaskedBytes from `bytes` on that equals `wanted`, the first in the lowest place.
inline std::uint32_t byte_mask(const char* bytes, char wanted) {
#ifdef __SSE2__
  const __m128i loaded = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes));
  return static_cast<std::uint32_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(loaded, _mm_set1_epi8(wanted))));
#else
  std::uint32_t mask = 0;
  for (std::size_t i = 0; i < kMaskedBytes; ++i) mask |= (bytes[i] == wanted ? 1U : 0U) << i;
  return mask;
#endif
}

}  // namespace weir
