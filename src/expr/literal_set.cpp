#include "expr/literal_set.h"

#include <algorithm>
#include <bit>

#include "expr/constant.h"

namespace weir {
namespace {

constexpr std::size_t kMostSearchedOneByOne = 6;

template <bool kFromEnd>
bool comes_before(std::string_view left, std::string_view right) {
  return kFromEnd ? std::lexicographical_compare(left.rbegin(), left.rend(), right.rbegin(), right.rend())
                  : left < right;
}

/// The last eight bytes, with the newest on top.
std::uint64_t slide(std::uint64_t window, char next) {
  return window >> 8 | std::uint64_t{static_cast<unsigned char>(next)} << 56;
}

}  // namespace

Literals literals_of(const Value& patterns) {
  Literals literals;
  for (const Value& pattern : one_or_many(patterns)) literals.push_back(require_text(pattern, "a pattern"));
  return literals;
}

template <bool kAtEnd>
AffixSet<kAtEnd>::AffixSet(Literals affixes) {
  std::ranges::sort(affixes, [](auto left, auto right) { return comes_before<kAtEnd>(left, right); });
  for (const std::string_view affix : affixes) {
    if (affixes_.empty() || !has_affix(affix, affixes_.back())) affixes_.push_back(affix);
  }
}

template <bool kAtEnd>
bool AffixSet<kAtEnd>::search(std::string_view text) const {
  const auto after = std::ranges::upper_bound(
      affixes_, text, [](auto left, auto right) { return comes_before<kAtEnd>(left, right); });
  return after != affixes_.begin() && has_affix(text, after[-1]);
}

template class AffixSet<false>;
template class AffixSet<true>;

SubstringSet::SubstringSet(const Literals& parts) {
  const auto shortest = std::ranges::min_element(parts, {}, &std::string_view::size);
  if (parts.size() <= kMostSearchedOneByOne || shortest->empty()) {
    few_ = parts.size() <= kMostSearchedOneByOne ? parts : Literals{*shortest};
    return;
  }
  many_ = PrefixSet(parts);
  width_ = std::min(shortest->size(), sizeof(std::uint64_t));
  filter_.resize(std::bit_ceil(64 * parts.size()));
  for (const std::string_view part : parts) {
    std::uint64_t window = 0;
    for (const char c : part.substr(0, width_)) window = slide(window, c);
    filter_[filter_bit(window)] = true;
  }
}

std::size_t SubstringSet::filter_bit(std::uint64_t window) const {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  return (window >> (64 - 8 * width_)) * kGoldenRatio >> (std::countl_zero(filter_.size()) + 1);
}

bool SubstringSet::matches(std::string_view text) const {
  if (filter_.empty())
    return std::ranges::any_of(few_, [&](std::string_view part) { return has_text(text, part); });
  std::uint64_t window = 0;
  for (std::size_t end = 1; end <= text.size(); ++end) {
    window = slide(window, text[end - 1]);
    if (end >= width_ && filter_[filter_bit(window)] && many_.matches(text.substr(end - width_))) return true;
  }
  return false;
}

}  // namespace weir
