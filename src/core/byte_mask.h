#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "core/wide_vectors.h"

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

/// The 8 bytes at a position, or as many as there are.
inline std::uint64_t bytes_at(std::string_view text, std::size_t position) {
  std::uint64_t bytes = 0;
  if (text.size() < sizeof bytes) [[unlikely]] {
    for (std::size_t i = text.size(); i > position; --i)
      bytes = bytes << 8 | static_cast<unsigned char>(text[i - 1]);
    return bytes;
  }
  const std::size_t start = std::min(position, text.size() - sizeof bytes);
  std::memcpy(&bytes, &text[start], sizeof bytes);
  return bytes >> (8 * (position - start));
}

/// As `text.find(part)`, but never quadratic, and it does not stop at each of the part's first bytes.
inline std::size_t find_text(std::string_view text, std::string_view part) {
  constexpr std::size_t kLongestCompared = 32;
  if (part.size() > text.size()) return std::string_view::npos;
  if (part.empty()) return 0;
  if (part.size() > kLongestCompared) {
    const auto* const found =
        static_cast<const char*>(memmem(text.data(), text.size(), part.data(), part.size()));
    return found == nullptr ? std::string_view::npos : found - text.data();
  }
  if (fits_wide_vectors(text.size() - part.size() + 1)) return find_text_wide(text, part);
  if (text.size() < kMaskedBytes + part.size()) return text.find(part);
  const std::size_t last = part.size() - 1;
  const auto likely_from = [&](std::size_t start) {
    return byte_mask(&text[start], part[0]) & byte_mask(&text[start + last], part[last]);
  };
  const std::size_t final_start = text.size() - last - kMaskedBytes;
  for (std::size_t start = 0;; start += kMaskedBytes) {
    while (start < final_start && likely_from(start) == 0) start += kMaskedBytes;
    start = std::min(start, final_start);
    for (std::uint32_t mask = likely_from(start); mask != 0; mask &= mask - 1) {
      const std::size_t place = start + std::countr_zero(mask);
      if (std::memcmp(&text[place], part.data(), last) == 0) return place;
    }
    if (start == final_start) return std::string_view::npos;
  }
}

inline bool has_text(std::string_view text, std::string_view part) {
  return find_text(text, part) != std::string_view::npos;
}

}  // namespace weir
