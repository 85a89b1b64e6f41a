#pragma once

#include <span>
#include <vector>

#include "rete/alpha_tests.h"

namespace weir {

/// What the planner knows, or guesses, about a test. Guesses change only speed.
struct AlphaEstimate {
  /// Of finding it with an index. Tests with less worth are left until the others have held.
  enum class Worth : std::uint8_t {
    telling,
    weak,    ///< It would be found for many facts.
    costly,  ///< Its subject is best not computed.
    none,    ///< It has no cover.
  };

  double chance = 1;  ///< That it holds.
  double cost = 1;    ///< Of trying it, where comparing two values costs 1.
  /// Indexable tests of which one holds whenever this one does. Empty if no index can find it.
  std::vector<TestId> cover;
  double cover_chance = 1;
  bool cover_is_exact = false;  ///< Whether it holds whenever an index finds one of the cover.
  Worth worth = Worth::none;
  /// Whether it tells kinds of fact apart: a type's test, or equality on a bare field or on what types read.
  bool is_gate = false;
  bool has_conjunction = false;  ///< Whether it joins telling tests.

  /// Whether it is worth a place in a sieve.
  bool is_telling() const { return worth == Worth::telling && !is_gate; }
};

/// Whether tests that must all hold join several telling ones, here or further down.
bool has_conjunction(std::span<const TestId> parts, std::span<const AlphaEstimate> estimates);

/// One for each test. The first `types` filters are those of types.
std::vector<AlphaEstimate> estimate_alpha_tests(const AlphaTests& all, std::size_t types);

}  // namespace weir
