#include "rete/alpha_affixes.h"

#include <algorithm>

namespace weir {

AffixTrie::AffixTrie(Side side, std::vector<Entry> entries) : side_(side) {
  if (side == Side::end) {
    for (Entry& entry : entries) std::ranges::reverse(entry.text);
  }
  std::ranges::sort(entries, {}, &Entry::text);
  if (entries.empty()) {
    nodes_.emplace_back();
  } else {
    add_node(entries, 0);
  }
}

std::uint32_t AffixTrie::add_node(std::span<const Entry> sorted, std::size_t depth) {
  const auto size_of = [](const auto& items) { return static_cast<std::uint32_t>(items.size()); };
  const std::string_view first = std::string_view(sorted.front().text).substr(depth);
  const std::string_view last = std::string_view(sorted.back().text).substr(depth);
  const std::string_view label(first.begin(), std::ranges::mismatch(first, last).in1);
  Node node{size_of(labels_), size_of(label), size_of(targets_), 0, size_of(children_)};
  labels_ += label;
  depth += label.size();
  for (; !sorted.empty() && sorted.front().text.size() == depth; sorted = sorted.subspan(1)) {
    targets_.push_back(sorted.front().target);
    ++node.target_count;
  }

  const auto next_byte = [depth](const Entry& entry) { return static_cast<std::uint8_t>(entry.text[depth]); };
  if (!sorted.empty()) {
    node.lowest = next_byte(sorted.front());
    node.child_count = static_cast<std::uint16_t>(next_byte(sorted.back()) - node.lowest + 1);
    children_.resize(children_.size() + node.child_count);
  }
  const std::uint32_t index = size_of(nodes_);
  nodes_.push_back(node);
  while (!sorted.empty()) {
    const std::uint8_t byte = next_byte(sorted.front());
    const auto others = std::ranges::upper_bound(sorted, byte, {}, next_byte);
    const std::uint32_t child = add_node({sorted.begin(), others}, depth + 1);
    children_[node.children + byte - node.lowest] = child;
    sorted = {others, sorted.end()};
  }
  return index;
}

}  // namespace weir
