#include "core/wide_vectors.h"

#include <cstdlib>

#ifdef __x86_64__
#include "core/wide_vectors_avx2.h"
#include "core/wide_vectors_avx512.h"
#endif

namespace weir {

#ifdef __x86_64__

namespace {

Vectors detect_vectors() noexcept {
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi") &&
      __builtin_cpu_supports("bmi2"))
    return Vectors::avx512;
  return __builtin_cpu_supports("avx2") ? Vectors::avx2 : Vectors::portable;
}

}  // namespace

Vectors widest_vectors = detect_vectors();

std::size_t find_text_wide(std::string_view text, std::string_view part) {
  return widest_vectors == Vectors::avx512 ? avx512::find_text(text, part) : avx2::find_text(text, part);
}

std::string_view fold_ascii_letters_wide(std::string_view text, char* out) {
  return widest_vectors == Vectors::avx512 ? avx512::fold_ascii_letters(text, out)
                                           : avx2::fold_ascii_letters(text, out);
}

void RunClasses::search(std::string_view text, Found& found) const {
  return widest_vectors == Vectors::avx512 ? avx512::search_runs(by_seven_bits_, text, found)
                                           : avx2::search_runs(by_halves_, text, found);
}

#else

Vectors widest_vectors = Vectors::portable;

std::size_t find_text_wide(std::string_view /*text*/, std::string_view /*part*/) { std::abort(); }
std::string_view fold_ascii_letters_wide(std::string_view /*text*/, char* /*out*/) { std::abort(); }
void RunClasses::search(std::string_view /*text*/, Found& /*found*/) const { std::abort(); }

#endif

}  // namespace weir
