#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "rete/alpha_literals.h"
#include "rete/alpha_marks.h"

namespace weir {

/// Finds which of many literals occur in a text.
///
/// Each literal is known by its anchor: the run of 8, 4, 2 or 1 bytes that the fewest others have. The scan
/// looks each position's bytes up in a bit table of anchors. Unlike an automaton's steps, these loads do not
/// wait for one another, so a table that has outgrown the cache costs little more than a small one.
class SubstringFinder {
 public:
  SubstringFinder() = default;
  explicit SubstringFinder(std::vector<SearchLiteral> literals);

  std::size_t size() const { return literals_.size(); }
  const SearchLiteral& literal(std::uint32_t index) const { return literals_[index]; }
  /// Adds the index of each literal that occurs. May add a caseless one that does not.
  void find(std::string_view text, MarkSet& found) const;

 private:
  struct Anchor {
    std::uint64_t bytes = 0;
    std::uint32_t literal = 0;
    std::uint32_t offset = 0;
  };
  struct Table {
    std::size_t width = 0;
    unsigned shift = 0;
    std::vector<std::uint64_t> bits;
    /// The anchors whose bits are in word `i` are those from `starts[i]` to `starts[i + 1]`.
    std::vector<std::uint32_t> starts;
    std::vector<Anchor> anchors;
  };

  Table make_table(std::size_t width, const std::vector<std::uint32_t>& members) const;
  template <std::size_t Width>
  void scan(const Table& table, std::string_view text, MarkSet& found) const;
  void confirm(const Table& table, std::uint64_t bytes, std::string_view text, std::size_t position,
               MarkSet& found) const;

  std::vector<SearchLiteral> literals_;
  std::vector<Table> tables_;
  /// The caseless literals with a k or an s, to which two letters beyond ASCII fold.
  std::vector<std::uint32_t> folded_from_unicode_;
};

}  // namespace weir
