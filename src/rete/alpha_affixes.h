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
  struct Node {
    std::uint32_t label = 0;
    std::uint32_t label_size = 0;
    std::uint32_t targets = 0;
    std::uint32_t target_count = 0;
    /// One place in `children_` for each next byte from `lowest` on, which is 0 if there is no child.
    std::uint32_t children = 0;
    std::uint16_t child_count = 0;
    std::uint8_t lowest = 0;
  };

  template <class Iterator, class Visit>
  void descend(Iterator next, const Iterator& end, const Visit& visit) const {
    for (std::uint32_t index = 0;;) {
      const Node& node = nodes_[index];
      if (end - next < node.label_size) return;
      for (std::uint32_t i = 0; i < node.label_size; ++i) {
        if (*next++ != labels_[node.label + i]) return;
      }
      for (std::uint32_t i = 0; i < node.target_count; ++i) visit(targets_[node.targets + i]);
      if (next == end) return;
      const auto place = static_cast<std::uint8_t>(*next++ - node.lowest);
      index = place < node.child_count ? children_[node.children + place] : 0;
      if (index == 0) return;
    }
  }

  std::uint32_t add_node(std::span<const Entry> sorted, std::size_t depth);

  Side side_;
  std::vector<Node> nodes_;
  std::string labels_;
  std::vector<std::uint32_t> targets_;
  std::vector<std::uint32_t> children_;
};

}  // namespace weir
