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

Vectors detect_vectors() noexcept {
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi") &&
      __builtin_cpu_supports("bmi2"))
    return Vectors::avx512;
  return __builtin_cpu_supports("avx2") ? Vectors::avx2 : Vectors::portable;
}

/// A bit for each of the next 64 places, of which `left` remain.
WEIR_WIDE inline std::uint64_t places_within(std::size_t left) {
  return left < kWideBytes ? _bzhi_u64(~0ULL, left) : ~0ULL;
}

WEIR_WIDE inline __m512i classes_of(const std::array<std::uint8_t, 128>& table, __m512i bytes) {
  return _mm512_permutex2var_epi8(_mm512_loadu_si512(table.data()), bytes,
                                  _mm512_loadu_si512(&table[kWideBytes]));
}

[[gnu::target("avx2")]] inline __m256i classes_of_halves(const std::array<std::uint8_t, 16>& table,
                                                         __m256i halves) {
  const __m128i entries = _mm_loadu_si128(reinterpret_cast<const __m128i*>(table.data()));
  return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(entries), halves & _mm256_set1_epi8(0xf));
}

}  // namespace

Vectors widest_vectors = detect_vectors();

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

WEIR_WIDE void RunClasses::search_by_seven_bits(std::string_view text, Found& found) const {
  found.places = 0;
  for (std::size_t start = found.start; start < text.size(); start += kStep) {
    const std::size_t left = text.size() - start;
    __m512i classes = _mm512_set1_epi8(-1);
    if (left >= kStep + kRunBytes) {
      for (std::size_t i = 0; i < kRunBytes; ++i)
        classes &= classes_of(by_seven_bits_[i], _mm512_loadu_si512(&text[start + i]));
    } else {
      for (std::size_t i = 0; i < kRunBytes; ++i) {
        const std::size_t skipped = std::min(i, left);
        classes &= classes_of(by_seven_bits_[i],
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

[[gnu::target("avx2")]] void RunClasses::search_by_halves(std::string_view text, Found& found) const {
  std::array<char, kStep + kRunBytes> tail;
  found.places = 0;
  for (std::size_t start = found.start; start < text.size(); start += kStep) {
    const std::size_t left = text.size() - start;
    const char* bytes = &text[start];
    if (left < tail.size()) {
      tail.fill(0);
      bytes = static_cast<const char*>(std::memcpy(tail.data(), bytes, left));
    }
    std::uint64_t places = 0;
    for (std::size_t at = 0; at < kStep; at += sizeof(__m256i)) {
      __m256i classes = _mm256_set1_epi8(-1);
      for (std::size_t i = 0; i < kRunBytes; ++i) {
        const __m256i next = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(bytes + at + i));
        classes &= classes_of_halves(by_halves_[i][0], next) &
                   classes_of_halves(by_halves_[i][1], _mm256_srli_epi16(next, 4));
      }
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(&found.classes[at]), classes);
      const auto in_none =
          static_cast<std::uint32_t>(_mm256_movemask_epi8(_mm256_cmpeq_epi8(classes, __m256i{})));
      places |= std::uint64_t{~in_none} << at;
    }
    if (left < kStep) places &= (1ULL << left) - 1;
    if (places == 0) continue;
    found.start = start;
    found.places = places;
    return;
  }
}

#undef WEIR_WIDE

#else

Vectors widest_vectors = Vectors::portable;

std::size_t find_text_wide(std::string_view /*text*/, std::string_view /*part*/) { std::abort(); }
std::string_view fold_ascii_letters_wide(std::string_view /*text*/, char* /*out*/) { std::abort(); }
void RunClasses::search_by_seven_bits(std::string_view /*text*/, Found& /*found*/) const { std::abort(); }
void RunClasses::search_by_halves(std::string_view /*text*/, Found& /*found*/) const { std::abort(); }

#endif

}  // namespace weir
