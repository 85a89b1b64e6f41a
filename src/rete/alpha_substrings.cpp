#include "rete/alpha_substrings.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>

#include "core/byte_mask.h"

namespace weir {
namespace {

constexpr std::size_t kWidestAnchor = 8;
constexpr std::size_t kMostSoughtAlone = 4;
constexpr std::size_t kFewLiterals = 256;
constexpr std::string_view kKelvinSign = "\u212A";
constexpr std::string_view kLongS = "\u017F";

inline std::uint64_t anchor_hash(std::uint64_t bytes) { return bytes * 0x9e3779b97f4a7c15; }

/// Picks the bits that stand for a hash in its word of a filter.
inline std::uint8_t bit_choice(std::uint64_t hash) { return static_cast<std::uint8_t>(hash >> 32); }

/// A load from here costs less than two shifts.
constexpr auto kTwoBits = [] {
  std::array<std::uint64_t, 256> pairs{};
  for (std::size_t i = 0; i < pairs.size(); ++i)
    pairs[i] = std::rotl(1ULL | 1ULL << (1 + 7 * (i / 64)), static_cast<int>(i % 64));
  return pairs;
}();

/// What leaves a hash with at least `size` values.
unsigned shift_for(std::size_t size) { return static_cast<unsigned>(std::countl_zero(size - 1)); }
std::size_t size_for(unsigned shift) { return (~0ULL >> shift) + 1; }

/// A longer stride leaves narrower anchors, and takes more of them. Only a small set can afford both.
std::size_t stride_for(std::size_t shortest, std::size_t literals) {
  const std::size_t usual = std::clamp<std::size_t>(shortest / 2, 2, 5) - 1;
  const std::size_t narrowest = literals <= kFewLiterals ? 5 : kWidestAnchor;
  if (literals > 4096 || shortest < narrowest) return usual;
  return std::clamp<std::size_t>(shortest - narrowest + 1, usual, 16);
}

}  // namespace

SubstringFinder::SubstringFinder(std::vector<SearchLiteral> literals) : literals_(std::move(literals)) {
  ByLength by_length;
  for (std::uint32_t i = 0; i < literals_.size(); ++i) {
    const auto& [text, caseless] = literals_[i];
    by_length[std::min(std::bit_floor(text.size()), kWidestAnchor)].push_back(i);
    if (caseless && text.find_first_of("ksKS") != std::string::npos) folded_from_unicode_.push_back(i);
  }
  if (widest_vectors != Vectors::portable && literals_.size() > 1) take_few(by_length);
  for (const auto& [length, members] : by_length) {
    if (members.size() <= kMostSoughtAlone &&
        std::ranges::none_of(members, [&](std::uint32_t i) { return literals_[i].caseless; })) {
      std::ranges::copy(members, std::back_inserter(sought_alone_));
    } else {
      tables_.push_back(make_table(members));
    }
  }
}

void SubstringFinder::take_few(ByLength& by_length) {
  std::vector<std::uint32_t> few;
  std::erase_if(by_length, [&](const auto& same_length) {
    if (few.size() + same_length.second.size() > FewLiterals::kMost) return false;
    std::ranges::copy(same_length.second, std::back_inserter(few));
    return true;
  });
  if (!few.empty()) few_ = std::make_unique<const FewLiterals>(literals_, few);
}

SubstringFinder::Table SubstringFinder::make_table(const std::vector<std::uint32_t>& members) const {
  constexpr std::size_t kAnchorsPerWord = 2;
  constexpr std::size_t kFewestWords = 64;
  std::size_t shortest = SIZE_MAX;
  for (const std::uint32_t literal : members) shortest = std::min(shortest, literals_[literal].text.size());
  Table table;
  table.stride = stride_for(shortest, members.size());
  table.width = std::min(shortest - table.stride + 1, kWidestAnchor);
  table.ignored = 0x2020202020202020 | ~(~0ULL >> (64 - 8 * table.width));
  choose_anchors(members, table);

  table.shift = shift_for(std::max(table.anchors.size() / kAnchorsPerWord, kFewestWords));
  table.filter.resize(size_for(table.shift));
  table.starts.resize(table.filter.size() + 1);
  const auto word_of = [&](const Anchor& anchor) { return anchor_hash(anchor.bytes) >> table.shift; };
  for (const Anchor& anchor : table.anchors) {
    const std::uint64_t hash = anchor_hash(anchor.bytes);
    table.filter[word_of(anchor)] |= kTwoBits[bit_choice(hash)];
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

// The first pass is there so that the cache misses of all the positions overlap.
[[gnu::noinline]] void SubstringFinder::confirm(const Table& table, std::span<const std::size_t> positions,
                                                std::string_view text, MarkSet& found) const {
  const auto bytes_of = [&](std::size_t position) { return bytes_at(text, position) | table.ignored; };
  const auto anchors_like = [&](std::uint64_t bytes) {
    const std::uint32_t* const start = &table.starts[anchor_hash(bytes) >> table.shift];
    return std::span(table.anchors.data() + start[0], table.anchors.data() + start[1]);
  };
  for (const std::size_t position : positions) __builtin_prefetch(anchors_like(bytes_of(position)).data());
  for (const std::size_t position : positions) {
    const std::uint64_t bytes = bytes_of(position);
    for (const Anchor& anchor : anchors_like(bytes)) {
      if (anchor.bytes != bytes || anchor.offset > position) continue;
      const std::string_view rest = text.substr(position - anchor.offset);
      if (!found.has(anchor.literal) && literals_[anchor.literal].starts(rest)) found.add(anchor.literal);
    }
  }
}

[[gnu::noinline]] void SubstringFinder::scan(const Table& table, std::string_view text,
                                             MarkSet& found) const {
  std::array<std::size_t, 32> likely;
  std::size_t count = 0;
  const auto look = [&, filter = table.filter.data(), ignored = table.ignored, shift = table.shift](
                        std::uint64_t bytes, std::size_t position) {
    const std::uint64_t hash = anchor_hash(bytes | ignored);
    const std::uint64_t bits = kTwoBits[bit_choice(hash)];
    likely[count] = position;
    count += (filter[hash >> shift] & bits) == bits ? 1 : 0;
    if (count == likely.size()) [[unlikely]]
      confirm(table, {likely.data(), std::exchange(count, 0)}, text, found);
  };
  const std::size_t stride = table.stride;
  std::size_t position = 0;
  for (std::uint64_t bytes = 0; position + sizeof bytes <= text.size(); position += stride) {
    std::memcpy(&bytes, &text[position], sizeof bytes);
    look(bytes, position);
  }
  for (; position + table.width <= text.size(); position += stride) look(bytes_at(text, position), position);
  if (count > 0) confirm(table, {likely.data(), count}, text, found);
}

void SubstringFinder::find(std::string_view text, MarkSet& found) const {
  if (few_) few_->find(literals_, text, found);
  for (const Table& table : tables_) scan(table, text, found);
  for (const std::uint32_t literal : sought_alone_) {
    if (has_text(text, literals_[literal].text)) found.add(literal);
  }
  if (folded_from_unicode_.empty()) return;
  if (has_text(text, kKelvinSign) || has_text(text, kLongS)) {
    for (const std::uint32_t literal : folded_from_unicode_) found.add(literal);
  }
}

}  // namespace weir
