#pragma once

#include <immintrin.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/wide_vectors.h"

#define WEIR_AVX2 [[gnu::target("avx2")]] inline

namespace weir::avx2 {

inline constexpr std::size_t kWideBytes = 32;

WEIR_AVX2 __m256i load(const char* bytes) {
  return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(bytes));
}
WEIR_AVX2 void store(void* out, __m256i bytes) { _mm256_storeu_si256(static_cast<__m256i*>(out), bytes); }
WEIR_AVX2 std::uint32_t high_bits(__m256i bytes) {
  return static_cast<std::uint32_t>(_mm256_movemask_epi8(bytes));
}

WEIR_AVX2 __m256i load_table(const std::array<std::uint8_t, 16>& table) {
  return _mm256_broadcastsi128_si256(_mm_loadu_si128(reinterpret_cast<const __m128i*>(table.data())));
}

WEIR_AVX2 std::uint32_t likely_places(const char* bytes, std::size_t last, __m256i first_byte,
                                      __m256i last_byte) {
  return high_bits(_mm256_cmpeq_epi8(load(bytes), first_byte) &
                   _mm256_cmpeq_epi8(load(bytes + last), last_byte));
}

// In these two, the last vector overlaps the one before it.

WEIR_AVX2 std::size_t find_text(std::string_view text, std::string_view part) {
  const std::size_t last = part.size() - 1;
  const std::size_t final_start = text.size() - last - kWideBytes;
  const __m256i first_byte = _mm256_set1_epi8(part[0]);
  const __m256i last_byte = _mm256_set1_epi8(part[last]);
  for (std::size_t start = 0;; start += kWideBytes) {
    while (start < final_start && likely_places(&text[start], last, first_byte, last_byte) == 0)
      start += kWideBytes;
    start = std::min(start, final_start);
    for (std::uint32_t likely = likely_places(&text[start], last, first_byte, last_byte); likely != 0;
         likely &= likely - 1) [[unlikely]] {
      const std::size_t place = start + std::countr_zero(likely);
      if (std::memcmp(&text[place], part.data(), last) == 0) return place;
    }
    if (start == final_start) return std::string_view::npos;
  }
}

WEIR_AVX2 std::string_view fold_ascii_letters(std::string_view text, char* out) {
  std::size_t first = text.size();
  std::size_t end = text.size();
  const std::size_t final_start = text.size() - kWideBytes;
  for (std::size_t at = 0;; at = std::min(at + kWideBytes, final_start)) {
    const __m256i bytes = load(&text[at]);
    // Capitals become the lowest signed bytes.
    const __m256i moved = _mm256_add_epi8(bytes, _mm256_set1_epi8(0x80 - 'A'));
    const __m256i capitals = _mm256_cmpgt_epi8(_mm256_set1_epi8(INT8_MIN + 26), moved);
    store(out + at, bytes | (capitals & _mm256_set1_epi8('a' - 'A')));
    if (const std::uint32_t others = high_bits(bytes); others != 0) [[unlikely]] {
      first = std::min(first, at + std::countr_zero(others));
      end = at + std::bit_width(others);
    }
    if (at == final_start) return text.substr(first, end - first);
  }
}

/// The classes whose runs may start at each of 32 places.
WEIR_AVX2 __m256i classes_of(const RunClasses::ByHalves& tables, const char* bytes) {
  const __m256i half = _mm256_set1_epi8(0xf);
  __m256i classes = _mm256_set1_epi8(-1);
  for (const auto& [low, high] : tables) {
    const __m256i next = load(bytes++);
    classes &= _mm256_shuffle_epi8(load_table(low), next & half) &
               _mm256_shuffle_epi8(load_table(high), _mm256_srli_epi16(next, 4) & half);
  }
  return classes;
}

WEIR_AVX2 std::uint64_t places_in(__m256i classes) {
  return std::uint32_t{~high_bits(_mm256_cmpeq_epi8(classes, __m256i{}))};
}

/// The classes for the last `left` places of a text, which are too few for a whole step and its overhang.
WEIR_AVX2 void search_tail(const RunClasses::ByHalves& tables, const char* bytes, std::size_t left,
                           RunClasses::Found& found) {
  std::array<char, RunClasses::kStep + RunClasses::kRunBytes> tail{};
  std::memcpy(tail.data(), bytes, left);
  std::uint64_t places = 0;
  for (std::size_t at = 0; at < std::min(left, RunClasses::kStep); at += kWideBytes) {
    const __m256i classes = classes_of(tables, &tail[at]);
    store(&found.classes[at], classes);
    places |= places_in(classes) << at;
  }
  found.places = left < RunClasses::kStep ? places & ((1ULL << left) - 1) : places;
}

WEIR_AVX2 void search_runs(const RunClasses::ByHalves& tables, std::string_view text,
                           RunClasses::Found& found) {
  std::size_t start = found.start;
  for (; text.size() - start >= RunClasses::kStep + RunClasses::kRunBytes; start += RunClasses::kStep) {
    const __m256i first = classes_of(tables, &text[start]);
    const __m256i second = classes_of(tables, &text[start + kWideBytes]);
    if (_mm256_testz_si256(first | second, first | second) != 0) [[likely]]
      continue;
    found.start = start;
    found.places = places_in(first) | places_in(second) << kWideBytes;
    store(found.classes.data(), first);
    store(&found.classes[kWideBytes], second);
    return;
  }
  for (found.places = 0; found.places == 0 && start < text.size(); start += RunClasses::kStep) {
    found.start = start;
    search_tail(tables, &text[start], text.size() - start, found);
  }
}

}  // namespace weir::avx2

#undef WEIR_AVX2
