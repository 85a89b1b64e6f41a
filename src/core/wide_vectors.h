#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

// Loops over text in the vectors that not every processor has. Each has a portable counterpart.

namespace weir {

enum class Vectors : std::uint8_t { portable, avx2, avx512 };

/// The widest that this processor has. Tests lower it to reach the counterparts.
extern Vectors widest_vectors;

/// Whether the next two functions can take a text. AVX2 has no way to load less than a vector of bytes.
inline bool fits_wide_vectors(std::size_t size) {
  return widest_vectors == Vectors::avx512 || (widest_vectors == Vectors::avx2 && size >= 32);
}

/// As `text.find(part)`, for a part that is not empty. The places at which it may start must fit.
std::size_t find_text_wide(std::string_view text, std::string_view part);

/// Copies a text with its ASCII letters in lower case, and may write up to 63 bytes more. Gives a part of the
/// text that holds all of its other characters, which is empty if it has none.
std::string_view fold_ascii_letters_wide(std::string_view text, char* out);

/// Eight classes of runs of four bytes. A run is in a class if each of its bytes is allowed in its place.
/// A search needs AVX2 or more, and may also find other runs.
class RunClasses {
 public:
  static constexpr std::size_t kRunBytes = 4;
  static constexpr std::size_t kStep = 64;
  using ByHalves = std::array<std::array<std::array<std::uint8_t, 16>, 2>, kRunBytes>;
  using BySevenBits = std::array<std::array<std::uint8_t, 128>, kRunBytes>;

  /// Where a search stopped: at the first 64 places of which any starts such a run.
  struct Found {
    std::size_t start = 0;
    std::uint64_t places = 0;  ///< None at the end of the text.
    std::array<std::uint8_t, kStep> classes;
  };

  void allow(std::size_t one_class, std::size_t place, std::uint8_t byte) {
    const auto bit = static_cast<std::uint8_t>(1U << one_class);
    by_seven_bits_[place][byte & 0x7f] |= bit;
    by_halves_[place][0][byte & 0xf] |= bit;
    by_halves_[place][1][byte >> 4] |= bit;
  }

  /// Searches from `found.start` on. A run that overhangs the text ends in zeros.
  void search(std::string_view text, Found& found) const;

 private:
  // The classes that allow a byte, for each place. A shuffle has 16 entries in AVX2, and 128 in AVX-512.
  ByHalves by_halves_{};
  BySevenBits by_seven_bits_{};
};

}  // namespace weir
