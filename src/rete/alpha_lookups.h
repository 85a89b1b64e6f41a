#pragma once

#include <map>
#include <set>
#include <span>
#include <utility>

#include "rete/alpha_estimates.h"

namespace weir {

/// The tests that can share an index: their subject, and AlphaIndex::family of their kind.
using AlphaFamily = std::pair<std::uint32_t, AlphaTest::Kind>;
AlphaFamily family_of(const AlphaTest& test);

/// Chooses the indexes that feed one sieve. Every fact pays for each, so an index that few filters would use
/// is left out if those filters can be found through busier ones.
class SieveLookups {
 public:
  /// Each filter has a test with a cover.
  SieveLookups(const AlphaTests& all, std::span<const AlphaEstimate> estimates,
               std::span<const std::vector<TestId>> filters);

  /// Those of a conjunction's parts that the sieve is to wait for, the rarest first. One of the filters, or a
  /// conjunction within a chosen part, has at least one.
  std::vector<TestId> choose(std::span<const TestId> parts) const;

 private:
  std::vector<TestId> worthiest(std::span<const TestId> parts) const;
  void count(TestId id);
  void need(TestId id);
  void need_one(std::span<const TestId> parts);
  bool can_find(TestId id) const;

  const AlphaTests& all_;
  std::span<const AlphaEstimate> estimates_;
  std::map<AlphaFamily, std::size_t> uses_;
  std::set<AlphaFamily> needed_;
};

}  // namespace weir
