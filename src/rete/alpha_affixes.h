#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weir {

/// Finds which of many prefixes, or of many suffixes, a text has. A radix trie.
class AffixTrie {
 public:
  enum class Side : std::uint8_t { start, end };
  struct Entry {
    std::string text;
    std::uint32_t target = 0;
  };

  /// There is at least one entry.
  AffixTrie(Side side, std::vector<Entry> entries);

  /// Calls `visit` with the target of each entry that the text has.
  template <class Visit>
  void find(std::string_view text, const Visit& visit) const {
    if (side_ == Side::start) {
      descend(text.begin(), text.end(), visit);
    } else {
      descend(text.rbegin(), text.rend(), visit);
    }
  }

 private:
  /// A node is one run of words, so that a step seldom loads a second cache line. It starts with these. Then
  /// come a child, or 0, for each next byte from the lowest on; the targets; and the bytes of the label.
  enum Word : std::uint8_t { kLabelSize, kTargetCount, kLowestByte, kChildCount, kChildren };

  template <class Iterator, class Visit>
  void descend(Iterator next, const Iterator& end, const Visit& visit) const {
    for (std::uint32_t start = 0;;) {
      const std::uint32_t* const node = &words_[start];
      const std::span targets(node + kChildren + node[kChildCount], node[kTargetCount]);
      const std::string_view label(reinterpret_cast<const char*>(targets.data() + targets.size()),
                                   node[kLabelSize]);
      if (end - next < std::ssize(label)) return;
      for (const char byte : label) {
        if (*next++ != byte) return;
      }
      for (const std::uint32_t target : targets) visit(target);
      if (next == end) return;
      const auto place = static_cast<std::uint8_t>(*next++ - node[kLowestByte]);
      start = place < node[kChildCount] ? node[kChildren + place] : 0;
      if (start == 0) return;
    }
  }

  std::uint32_t add_node(std::span<const Entry> sorted, std::size_t depth);

  Side side_;
  std::vector<std::uint32_t> words_;
};

}  // namespace weir
