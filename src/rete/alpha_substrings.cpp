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
constexpr std::string_view kKelvinSign = "\u212A";
constexpr std::string_view kLongS = "\u017F";

/// The same in either case.
inline std::uint64_t anchor_bytes(const char* text, std::size_t width) {
  std::uint64_t bytes = 0;
  std::memcpy(&bytes, text, width);
  return bytes | 0x2020202020202020;
}

inline std::size_t anchor_hash(std::uint64_t bytes, unsigned shift) {
  return (bytes * 0x9e3779b97f4a7c15) >> shift;
}

/// What leaves a hash with at least `size` values.
unsigned shift_for(std::size_t size) { return static_cast<unsigned>(std::countl_zero(size - 1)); }

}  // namespace

SubstringFinder::SubstringFinder(std::vector<SearchLiteral> literals) : literals_(std::move(literals)) {
  std::map<std::size_t, std::vector<std::uint32_t>> by_width;
  for (std::uint32_t i = 0; i < literals_.size(); ++i) {
    const auto& [text, caseless] = literals_[i];
    by_width[std::min(std::bit_floor(text.size()), kWidestAnchor)].push_back(i);
    if (caseless && text.find_first_of("ksKS") != std::string::npos) folded_from_unicode_.push_back(i);
  }
  for (const auto& [width, members] : by_width) tables_.push_back(make_table(width, members));
}

SubstringFinder::Table SubstringFinder::make_table(std::size_t width,
                                                   const std::vector<std::uint32_t>& members) const {
  const auto for_each_run = [&](std::uint32_t literal, const auto& visit) {
    const std::string& text = literals_[literal].text;
    for (std::uint32_t offset = 0; offset + width <= text.size(); ++offset)
      visit(Anchor{anchor_bytes(&text[offset], width), literal, offset});
  };
  constexpr std::size_t kBitsPerLiteral = 128;
  constexpr std::size_t kFewestBits = std::size_t{1} << 14;
  Table table{width, shift_for(std::max(members.size() * kBitsPerLiteral, kFewestBits))};
  const std::size_t words = (~0ULL >> table.shift) / 64 + 1;

  const unsigned coarse_shift = table.shift + 3;
  std::vector<std::uint32_t> uses(words * 8);
  const auto uses_of = [&](const Anchor& run) -> auto& { return uses[anchor_hash(run.bytes, coarse_shift)]; };
  for (const std::uint32_t literal : members) for_each_run(literal, [&](Anchor run) { ++uses_of(run); });

  table.bits.resize(words);
  table.starts.resize(words + 1);
  for (const std::uint32_t literal : members) {
    Anchor rarest;
    for_each_run(literal, [&](Anchor run) {
      if (run.offset == 0 || uses_of(run) <= uses_of(rarest)) rarest = run;
    });
    table.anchors.push_back(rarest);
    const std::size_t bit = anchor_hash(rarest.bytes, table.shift);
    table.bits[bit / 64] |= 1ULL << (bit % 64);
    ++table.starts[bit / 64 + 1];
  }
  std::partial_sum(table.starts.begin(), table.starts.end(), table.starts.begin());
  std::ranges::sort(table.anchors, {}, [&](Anchor anchor) { return anchor_hash(anchor.bytes, table.shift); });
  return table;
}

[[gnu::noinline]] void SubstringFinder::confirm(const Table& table, std::uint64_t bytes,
                                                std::string_view text, std::size_t position,
                                                MarkSet& found) const {
  const std::size_t word = anchor_hash(bytes, table.shift) / 64;
  for (std::uint32_t i = table.starts[word]; i < table.starts[word + 1]; ++i) {
    const Anchor& anchor = table.anchors[i];
    if (anchor.bytes != bytes || anchor.offset > position || found.has(anchor.literal)) continue;
    const auto& [literal, caseless] = literals_[anchor.literal];
    const std::string_view there = text.substr(position - anchor.offset, literal.size());
    if (caseless ? absl::EqualsIgnoreCase({there.data(), there.size()}, literal) : there == literal)
      found.add(anchor.literal);
  }
}

template <std::size_t Width>
void SubstringFinder::scan(const Table& table, std::string_view text, MarkSet& found) const {
  const std::uint64_t* const bits = table.bits.data();
  const unsigned shift = table.shift;
  for (std::size_t position = 0; position + Width <= text.size(); ++position) {
    const std::uint64_t bytes = anchor_bytes(&text[position], Width);
    const std::size_t bit = anchor_hash(bytes, shift);
    if (((bits[bit / 64] >> (bit % 64)) & 1) != 0) [[unlikely]]
      confirm(table, bytes, text, position, found);
  }
}

void SubstringFinder::find(std::string_view text, MarkSet& found) const {
  for (const Table& table : tables_) {
    if (table.width == kWidestAnchor) {
      scan<kWidestAnchor>(table, text, found);
    } else if (table.width == 4) {
      scan<4>(table, text, found);
    } else if (table.width == 2) {
      scan<2>(table, text, found);
    } else {
      scan<1>(table, text, found);
    }
  }
  if (folded_from_unicode_.empty()) return;
  if (text.find(kKelvinSign) != std::string_view::npos || text.find(kLongS) != std::string_view::npos) {
    for (const std::uint32_t literal : folded_from_unicode_) found.add(literal);
  }
}

}  // namespace weir
