#include "core/wide_vectors.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace weir {

#ifdef __x86_64__

#define WEIR_WIDE [[gnu::target("avx512bw,avx512vbmi,bmi2")]]

namespace {

constexpr std::size_t kWideBytes = 64;

bool detect_wide_vectors() noexcept {
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi") &&
         __builtin_cpu_supports("bmi2");
}

/// A bit for each of the next 64 places, of which `left` remain.
WEIR_WIDE inline std::uint64_t places_within(std::size_t left) {
  return left < kWideBytes ? _bzhi_u64(~0ULL, left) : ~0ULL;
}

WEIR_WIDE inline __m512i classes_of(const RunClasses::Table& table, __m512i bytes) {
  return _mm512_permutex2var_epi8(_mm512_loadu_si512(table.data()), bytes,
                                  _mm512_loadu_si512(&table[kWideBytes]));
}

}  // namespace

bool has_wide_vectors = detect_wide_vectors();

WEIR_WIDE std::size_t find_text_wide(std::string_view text, std::string_view part) {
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

WEIR_WIDE std::string_view fold_ascii_letters_wide(std::string_view text, char* out) {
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

WEIR_WIDE void RunClasses::search(std::string_view text, Found& found) const {
  found.places = 0;
  for (std::size_t start = found.start; start < text.size(); start += kStep) {
    const std::size_t left = text.size() - start;
    __m512i classes = _mm512_set1_epi8(-1);
    if (left >= kStep + kRunBytes) {
      for (std::size_t i = 0; i < kRunBytes; ++i)
        classes &= classes_of(tables[i], _mm512_loadu_si512(&text[start + i]));
    } else {
      for (std::size_t i = 0; i < kRunBytes; ++i) {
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

#undef WEIR_WIDE

#else

bool has_wide_vectors = false;

std::size_t find_text_wide(std::string_view /*text*/, std::string_view /*part*/) { std::abort(); }
std::string_view fold_ascii_letters_wide(std::string_view /*text*/, char* /*out*/) { std::abort(); }
void RunClasses::search(std::string_view /*text*/, Found& /*found*/) const { std::abort(); }

#endif

}  // namespace weir
