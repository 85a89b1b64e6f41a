#include "rete/alpha_substrings.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <numeric>

namespace weir {
namespace {

constexpr std::size_t kWidestAnchor = 8;
constexpr std::size_t kMostSoughtAlone = 5;
constexpr std::string_view kKelvinSign = "\u212A";
constexpr std::string_view kLongS = "\u017F";

/// The 8 bytes at a position, or as many as there are.
inline std::uint64_t bytes_at(std::string_view text, std::size_t position) {
  std::uint64_t bytes = 0;
  if (text.size() < sizeof bytes) [[unlikely]] {
    for (std::size_t i = text.size(); i > position; --i)
      bytes = bytes << 8 | static_cast<unsigned char>(text[i - 1]);
    return bytes;
  }
  const std::size_t start = std::min(position, text.size() - sizeof bytes);
  std::memcpy(&bytes, &text[start], sizeof bytes);
  return bytes >> (8 * (position - start));
}

inline std::uint64_t anchor_hash(std::uint64_t bytes) { return bytes * 0x9e3779b97f4a7c15; }

/// The two bits that stand for a hash in its word of a filter.
inline unsigned first_bit(std::uint64_t hash) { return hash >> 32 & 63; }
inline unsigned second_bit(std::uint64_t hash) { return hash >> 38 & 63; }

/// What leaves a hash with at least `size` values.
unsigned shift_for(std::size_t size) { return static_cast<unsigned>(std::countl_zero(size - 1)); }
std::size_t size_for(unsigned shift) { return (~0ULL >> shift) + 1; }

}  // namespace

SubstringFinder::SubstringFinder(std::vector<SearchLiteral> literals) : literals_(std::move(literals)) {
  std::map<std::size_t, std::vector<std::uint32_t>> by_length;
  for (std::uint32_t i = 0; i < literals_.size(); ++i) {
    const auto& [text, caseless] = literals_[i];
    by_length[std::min(std::bit_floor(text.size()), kWidestAnchor)].push_back(i);
    if (caseless && text.find_first_of("ksKS") != std::string::npos) folded_from_unicode_.push_back(i);
  }
  const auto suits_find = [&](std::uint32_t i) { return literals_[i].is_short() && !literals_[i].caseless; };
  for (const auto& [length, members] : by_length) {
    if (members.size() <= kMostSoughtAlone && std::ranges::all_of(members, suits_find)) {
      sought_alone_.insert(sought_alone_.end(), members.begin(), members.end());
    } else {
      tables_.push_back(make_table(members));
    }
  }
}

SubstringFinder::Table SubstringFinder::make_table(const std::vector<std::uint32_t>& members) const {
  constexpr std::size_t kLongestStride = 4;
  constexpr std::size_t kAnchorsPerWord = 2;
  constexpr std::size_t kFewestWords = 256;
  std::size_t shortest = SIZE_MAX;
  for (const std::uint32_t literal : members) shortest = std::min(shortest, literals_[literal].text.size());
  Table table;
  table.stride = std::clamp<std::size_t>(shortest / 2, 2, kLongestStride + 1) - 1;
  table.width = std::min(shortest - table.stride + 1, kWidestAnchor);
  table.ignored = 0x2020202020202020 | ~(~0ULL >> (64 - 8 * table.width));
  choose_anchors(members, table);

  table.shift = shift_for(std::max(table.anchors.size() / kAnchorsPerWord, kFewestWords));
  table.filter.resize(size_for(table.shift));
  table.starts.resize(table.filter.size() + 1);
  const auto word_of = [&](const Anchor& anchor) { return anchor_hash(anchor.bytes) >> table.shift; };
  for (const Anchor& anchor : table.anchors) {
    const std::uint64_t hash = anchor_hash(anchor.bytes);
    table.filter[word_of(anchor)] |= 1ULL << first_bit(hash) | 1ULL << second_bit(hash);
    ++table.starts[word_of(anchor) + 1];
  }
  std::partial_sum(table.starts.begin(), table.starts.end(), table.starts.begin());
  std::ranges::sort(table.anchors, {}, word_of);
  return table;
}

void SubstringFinder::choose_anchors(const std::vector<std::uint32_t>& members, Table& table) const {
  constexpr std::size_t kCountersPerLiteral = 16;
  const unsigned shift = shift_for(members.size() * kCountersPerLiteral);
  std::vector<std::uint32_t> uses(size_for(shift));
  const auto run = [&](std::string_view text, std::size_t offset) {
    return bytes_at(text, offset) | table.ignored;
  };
  for (const std::uint32_t literal : members) {
    const std::string& text = literals_[literal].text;
    for (std::size_t offset = 0; offset + table.width <= text.size(); ++offset)
      ++uses[anchor_hash(run(text, offset)) >> shift];
  }
  for (const std::uint32_t literal : members) {
    const std::string& text = literals_[literal].text;
    std::pair<std::size_t, std::uint32_t> rarest{SIZE_MAX, 0};
    for (std::uint32_t first = 0; first + table.stride - 1 + table.width <= text.size(); ++first) {
      std::size_t sum = 0;
      for (std::size_t i = 0; i < table.stride; ++i) sum += uses[anchor_hash(run(text, first + i)) >> shift];
      rarest = std::min(rarest, {sum, first});
    }
    for (std::uint32_t offset = rarest.second; offset < rarest.second + table.stride; ++offset)
      table.anchors.push_back({run(text, offset), literal, offset});
  }
}

[[gnu::noinline]] void SubstringFinder::confirm(const Table& table, std::uint64_t bytes,
                                                std::string_view text, std::size_t position,
                                                MarkSet& found) const {
  const std::size_t word = anchor_hash(bytes) >> table.shift;
  for (std::uint32_t i = table.starts[word]; i < table.starts[word + 1]; ++i) {
    const Anchor& anchor = table.anchors[i];
    if (anchor.bytes != bytes || anchor.offset > position || found.has(anchor.literal)) continue;
    const auto& [literal, caseless] = literals_[anchor.literal];
    const std::string_view there = text.substr(position - anchor.offset, literal.size());
    if (caseless ? absl::EqualsIgnoreCase({there.data(), there.size()}, literal) : there == literal)
      found.add(anchor.literal);
  }
}

void SubstringFinder::scan(const Table& table, std::string_view text, MarkSet& found) const {
  const auto look = [&, filter = table.filter.data(), ignored = table.ignored, shift = table.shift](
                        std::uint64_t bytes, std::size_t position) {
    const std::uint64_t hash = anchor_hash(bytes | ignored);
    const std::uint64_t word = filter[hash >> shift];
    if ((word >> first_bit(hash) & word >> second_bit(hash) & 1) != 0) [[unlikely]]
      confirm(table, bytes | ignored, text, position, found);
  };
  const std::size_t stride = table.stride;
  std::size_t position = 0;
  for (std::uint64_t bytes = 0; position + sizeof bytes <= text.size(); position += stride) {
    std::memcpy(&bytes, &text[position], sizeof bytes);
    look(bytes, position);
  }
  for (; position + table.width <= text.size(); position += stride) look(bytes_at(text, position), position);
}

void SubstringFinder::find(std::string_view text, MarkSet& found) const {
  for (const Table& table : tables_) scan(table, text, found);
  for (const std::uint32_t literal : sought_alone_) {
    if (text.find(literals_[literal].text) != std::string_view::npos) found.add(literal);
  }
  if (folded_from_unicode_.empty()) return;
  if (text.find(kKelvinSign) != std::string_view::npos || text.find(kLongS) != std::string_view::npos) {
    for (const std::uint32_t literal : folded_from_unicode_) found.add(literal);
  }
}

}  // namespace weir
