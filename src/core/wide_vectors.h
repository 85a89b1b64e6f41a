#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

// Loops over text that take 64 bytes a step, on processors with AVX-512. Each has a portable counterpart.

namespace weir {

/// Whether this processor has them. Nothing below may be called otherwise. Tests clear it to reach the
/// counterparts.
extern bool has_wide_vectors;

/// As `text.find(part)`, for a part that is not empty and is no longer than the text.
std::size_t find_text_wide(std::string_view text, std::string_view part);

/// Copies a text with its ASCII letters in lower case, and may write up to 63 bytes more. Gives a part of the
/// text that holds all of its other characters, which is empty if it has none.
std::string_view fold_ascii_letters_wide(std::string_view text, char* out);

/// Eight classes of runs of four bytes. A run is in a class if each of its bytes has that class's bit in the
/// table for its place, at the index of its low seven bits.
struct RunClasses {
  static constexpr std::size_t kRunBytes = 4;
  static constexpr std::size_t kStep = 64;
  using Table = std::array<std::uint8_t, 128>;

  /// Where a search stopped: at the first 64 places of which any starts such a run.
  struct Found {
    std::size_t start = 0;
    std::uint64_t places = 0;  ///< None at the end of the text.
    std::array<std::uint8_t, kStep> classes;
  };

  /// Searches from `found.start` on. A run that overhangs the text ends in zeros.
  void search(std::string_view text, Found& found) const;

  std::array<Table, kRunBytes> tables{};
};

}  // namespace weir
