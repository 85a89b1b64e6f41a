#pragma once

#include <immintrin.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/wide_vectors.h"

#define WEIR_AVX512 [[gnu::target("avx512bw,avx512vbmi,bmi2")]] inline

namespace weir::avx512 {

inline constexpr std::size_t kWideBytes = 64;

/// A bit for each of the next 64 places, of which `left` remain.
WEIR_AVX512 std::uint64_t places_within(std::size_t left) {
  return left < kWideBytes ? _bzhi_u64(~0ULL, left) : ~0ULL;
}

WEIR_AVX512 __m512i classes_of(const std::array<std::uint8_t, 128>& table, __m512i bytes) {
  return _mm512_permutex2var_epi8(_mm512_loadu_si512(table.data()), bytes,
                                  _mm512_loadu_si512(&table[kWideBytes]));
}

WEIR_AVX512 std::size_t find_text(std::string_view text, std::string_view part) {
  const std::size_t last = part.size() - 1;
  const std::size_t starts = text.size() - last;
  const __m512i first_byte = _mm512_set1_epi8(part[0]);
  const __m512i last_byte = _mm512_set1_epi8(part[last]);
  for (std::size_t start = 0; start < starts; start += kWideBytes) {
    const std::uint64_t within = places_within(starts - start);
    std::uint64_t likely =
        _mm512_mask_cmpeq_epi8_mask(within, _mm512_maskz_loadu_epi8(within, &text[start]), first_byte);
    likely =
        _mm512_mask_cmpeq_epi8_mask(likely, _mm512_maskz_loadu_epi8(within, &text[start + last]), last_byte);
    for (; likely != 0; likely &= likely - 1) {
      const std::size_t place = start + std::countr_zero(likely);
      if (std::memcmp(&text[place], part.data(), last) == 0) return place;
    }
  }
  return std::string_view::npos;
}

WEIR_AVX512 std::string_view fold_ascii_letters(std::string_view text, char* out) {
  std::size_t first = text.size();
  std::size_t end = text.size();
  for (std::size_t at = 0; at < text.size(); at += kWideBytes) {
    const __m512i bytes = _mm512_maskz_loadu_epi8(places_within(text.size() - at), &text[at]);
    const std::uint64_t capitals = _mm512_mask_cmple_epu8_mask(
        _mm512_cmpge_epu8_mask(bytes, _mm512_set1_epi8('A')), bytes, _mm512_set1_epi8('Z'));
    _mm512_storeu_si512(out + at, _mm512_mask_add_epi8(bytes, capitals, bytes, _mm512_set1_epi8('a' - 'A')));
    if (const std::uint64_t others = _mm512_movepi8_mask(bytes); others != 0) [[unlikely]] {
      first = std::min(first, at + std::countr_zero(others));
      end = at + std::bit_width(others);
    }
  }
  return text.substr(first, end - first);
}

WEIR_AVX512 void search_runs(const RunClasses::BySevenBits& tables, std::string_view text,
                             RunClasses::Found& found) {
  found.places = 0;
  for (std::size_t start = found.start; start < text.size(); start += RunClasses::kStep) {
    const std::size_t left = text.size() - start;
    __m512i classes = _mm512_set1_epi8(-1);
    if (left >= RunClasses::kStep + RunClasses::kRunBytes) {
      for (std::size_t i = 0; i < RunClasses::kRunBytes; ++i)
        classes &= classes_of(tables[i], _mm512_loadu_si512(&text[start + i]));
    } else {
      for (std::size_t i = 0; i < RunClasses::kRunBytes; ++i) {
        const std::size_t skipped = std::min(i, left);
        classes &= classes_of(tables[i],
                              _mm512_maskz_loadu_epi8(places_within(left - skipped), &text[start] + skipped));
      }
    }
    const std::uint64_t places = _mm512_mask_test_epi8_mask(places_within(left), classes, classes);
    if (places == 0) continue;
    found.start = start;
    found.places = places;
    _mm512_storeu_si512(found.classes.data(), classes);
    return;
  }
}

}  // namespace weir::avx512

#undef WEIR_AVX512
