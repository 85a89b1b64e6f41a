#include "rete/alpha_lookups.h"

#include <algorithm>

#include "rete/alpha_index.h"

namespace weir {

AlphaFamily family_of(const AlphaTest& test) { return {test.subject, AlphaIndex::family(test.kind)}; }

SieveLookups::SieveLookups(const AlphaTests& all, std::span<const AlphaEstimate> estimates,
                           std::span<const std::vector<TestId>> filters)
    : all_(all), estimates_(estimates) {
  constexpr std::size_t kFiltersPerUse = 8;
  for (const std::vector<TestId>& filter : filters) {
    for (const TestId id : worthiest(filter)) count(id);
  }
  for (const auto& [family, uses] : uses_) {
    if (uses * kFiltersPerUse >= filters.size()) needed_.insert(family);
  }
  for (const std::vector<TestId>& filter : filters) need_one(filter);
}

std::vector<TestId> SieveLookups::worthiest(std::span<const TestId> parts) const {
  const auto worth = [&](TestId id) { return estimates_[id].worth; };
  const AlphaEstimate::Worth best = worth(std::ranges::min(parts, {}, worth));
  std::vector<TestId> chosen;
  std::ranges::copy_if(parts, std::back_inserter(chosen), [&](TestId id) { return worth(id) == best; });
  std::ranges::stable_sort(chosen, {}, [&](TestId id) { return estimates_[id].cover_chance; });
  if (best != AlphaEstimate::Worth::telling) chosen.resize(1);
  return chosen;
}

void SieveLookups::count(TestId id) {
  const AlphaTest& test = all_.tests[id];
  if (test.is_indexable()) ++uses_[family_of(test)];
  for (const TestId part : test.kind == AlphaTest::Kind::all_of ? worthiest(test.parts) : test.parts)
    count(part);
}

void SieveLookups::need(TestId id) {
  const AlphaTest& test = all_.tests[id];
  if (test.kind == AlphaTest::Kind::all_of) return need_one(test.parts);
  if (test.is_indexable()) needed_.insert(family_of(test));
  for (const TestId part : test.parts) need(part);
}

void SieveLookups::need_one(std::span<const TestId> parts) {
  if (!choose(parts).empty()) return;
  need(std::ranges::max(worthiest(parts), {}, [&](TestId id) {
    std::size_t least = SIZE_MAX;
    for (const TestId atom : estimates_[id].cover)
      least = std::min(least, uses_[family_of(all_.tests[atom])]);
    return least;
  }));
}

bool SieveLookups::can_find(TestId id) const {
  const AlphaTest& test = all_.tests[id];
  if (test.is_indexable()) return needed_.contains(family_of(test));
  if (test.kind == AlphaTest::Kind::all_of) return !choose(test.parts).empty();
  return std::ranges::all_of(test.parts, [this](TestId part) { return can_find(part); });
}

std::vector<TestId> SieveLookups::choose(std::span<const TestId> parts) const {
  std::vector<TestId> chosen = worthiest(parts);
  std::erase_if(chosen, [this](TestId id) { return !can_find(id); });
  return chosen;
}

}  // namespace weir
