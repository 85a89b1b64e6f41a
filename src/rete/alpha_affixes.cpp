#include "rete/alpha_affixes.h"

#include <algorithm>

namespace weir {

AffixTrie::AffixTrie(Side side, std::vector<Entry> entries) : side_(side) {
  if (side == Side::end) {
    for (Entry& entry : entries) std::ranges::reverse(entry.text);
  }
  std::ranges::sort(entries, {}, &Entry::text);
  add_node(entries, 0);
}

std::uint32_t AffixTrie::add_node(std::span<const Entry> sorted, std::size_t depth) {
  const auto size_of = [](const auto& items) { return static_cast<std::uint32_t>(items.size()); };
  const std::string_view first = std::string_view(sorted.front().text).substr(depth);
  const std::string_view last = std::string_view(sorted.back().text).substr(depth);
  const std::string_view label(first.begin(), std::ranges::mismatch(first, last).in1);
  depth += label.size();
  const auto ends_here = [depth](const Entry& entry) { return entry.text.size() == depth; };
  const std::span ending(sorted.begin(), std::ranges::find_if_not(sorted, ends_here));
  sorted = sorted.subspan(ending.size());

  const auto next_byte = [depth](const Entry& entry) { return static_cast<std::uint8_t>(entry.text[depth]); };
  const std::uint32_t lowest = sorted.empty() ? 0 : next_byte(sorted.front());
  const std::uint32_t child_count = sorted.empty() ? 0 : next_byte(sorted.back()) - lowest + 1;
  const std::uint32_t start = size_of(words_);
  words_.insert(words_.end(), {size_of(label), size_of(ending), lowest, child_count});
  words_.resize(words_.size() + child_count);
  for (const Entry& entry : ending) words_.push_back(entry.target);
  const std::size_t label_start = words_.size();
  words_.resize(label_start + (label.size() + 3) / 4);
  label.copy(reinterpret_cast<char*>(words_.data() + label_start), label.size());
  while (!sorted.empty()) {
    const std::uint8_t byte = next_byte(sorted.front());
    const auto others = std::ranges::upper_bound(sorted, byte, {}, next_byte);
    const std::uint32_t child = add_node({sorted.begin(), others}, depth + 1);
    words_[start + kChildren + byte - lowest] = child;
    sorted = {others, sorted.end()};
  }
  return start;
}

}  // namespace weir
