#pragma once

#include <vector>

#include "rete/alpha_tests.h"

namespace weir {

/// What the planner knows, or guesses, about a test. Guesses change only speed.
struct AlphaEstimate {
  double chance = 1;  ///< That it holds.
  double cost = 1;    ///< Of trying it, where comparing two values costs 1.
  /// Indexable tests of which one holds whenever this one does. Empty if no index can find it.
  std::vector<TestId> cover;
  double cover_chance = 1;
  bool cover_is_exact = false;  ///< Whether it holds whenever an index finds one of the cover.
};

/// One for each test.
std::vector<AlphaEstimate> estimate_alpha_tests(const AlphaTests& all);

}  // namespace weir
