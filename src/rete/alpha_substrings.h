#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "rete/alpha_few_literals.h"
#include "rete/alpha_literals.h"
#include "rete/alpha_marks.h"

namespace weir {

/// Finds which of many literals occur in a text.
///
/// A literal is known by its anchors: runs of up to 8 of its bytes, at consecutive offsets, that few other
/// literals have. With 4 anchors each, a scan need look at only every fourth position, in a Bloom filter.
/// Unlike an automaton's steps, these loads do not wait for one another, so a filter that has outgrown the
/// nearest cache costs little more than a small one. Where there are wide vectors, FewLiterals takes
/// the shortest literals, or all of a small set.
class SubstringFinder {
 public:
  SubstringFinder() = default;
  explicit SubstringFinder(std::vector<SearchLiteral> literals);

  const std::vector<SearchLiteral>& literals() const { return literals_; }
  /// Adds the index of each literal that occurs. May add a caseless one that does not.
  void find(std::string_view text, MarkSet& found) const;

 private:
  struct Anchor {
    std::uint64_t bytes = 0;
    std::uint32_t literal = 0;
    std::uint32_t offset = 0;
  };
  /// For literals of about the same length.
  struct Table {
    std::size_t width = 0;      ///< Of an anchor.
    std::size_t stride = 0;     ///< Also how many anchors a literal has.
    std::uint64_t ignored = 0;  ///< Set in 8 bytes to make an anchor: the bit for case, and all past `width`.
    unsigned shift = 0;         ///< Turns a hash into an index of `filter`.
    std::vector<std::uint64_t> filter;
    /// The anchors of word `i` of the filter are those from `starts[i]` to `starts[i + 1]`.
    std::vector<std::uint32_t> starts;
    std::vector<Anchor> anchors;
  };

  using ByLength = std::map<std::size_t, std::vector<std::uint32_t>>;

  void take_few(ByLength& by_length);
  Table make_table(const std::vector<std::uint32_t>& members) const;
  void choose_anchors(const std::vector<std::uint32_t>& members, Table& table) const;
  void scan(const Table& table, std::string_view text, MarkSet& found) const;
  void confirm(const Table& table, std::span<const std::size_t> positions, std::string_view text,
               MarkSet& found) const;

  std::vector<SearchLiteral> literals_;
  std::vector<Table> tables_;
  std::unique_ptr<const FewLiterals> few_;
  std::vector<std::uint32_t> sought_alone_;  ///< Literals that are too few to be worth a table.
  /// The caseless literals with a k or an s, to which two letters beyond ASCII fold.
  std::vector<std::uint32_t> folded_from_unicode_;
};

}  // namespace weir
