#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/wide_vectors.h"
#include "rete/alpha_literals.h"
#include "rete/alpha_marks.h"

namespace weir {

/// Finds a few literals of any lengths in one pass, with wide vectors. Each is known by a run of up to four
/// of its bytes, and the runs are shared out among eight classes that are all sought at once.
class FewLiterals {
 public:
  /// With more, the classes take in too much.
  static constexpr std::size_t kMost = 64;

  /// `members` are indexes into `literals`.
  FewLiterals(std::span<const SearchLiteral> literals, std::span<const std::uint32_t> members);

  /// Adds the members that occur. `literals` are as before.
  void find(std::span<const SearchLiteral> literals, std::string_view text, MarkSet& found) const;

 private:
  static constexpr std::size_t kClasses = 8;
  struct Run {
    std::uint32_t literal = 0;
    std::uint32_t offset = 0;
    /// Its bytes with the bit for case set, which rule out the others in its class, and all bits after them.
    std::uint32_t bytes = 0;
    std::uint32_t ignored = 0;  ///< The bits that are set so.
    std::uint8_t size = 0;
  };

  std::span<const Run> runs_of(std::size_t one_class) const {
    return {runs_.data() + one_class * runs_.size() / kClasses,
            runs_.data() + (one_class + 1) * runs_.size() / kClasses};
  }

  RunClasses classes_;
  std::vector<Run> runs_;
};

}  // namespace weir
