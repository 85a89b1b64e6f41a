#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "rete/alpha_lookups.h"
#include "rete/alpha_marks.h"

namespace weir {

/// Finds the filters whose indexable tests hold together, by working up from the tests that indexes found.
///
/// A tree must guess which of a filter's tests is rarest. With text it often cannot: a hundred filters may
/// each want one common program and one common option. Here a test that holds costs each of its filters one
/// bit.
class AlphaSieve {
 public:
  /// The tests that indexes must find for some filters, and the number that each is to be found as.
  using Inputs = std::map<TestId, std::uint32_t>;

  /// One thread's working memory.
  struct State {
    explicit State(const AlphaSieve& sieve) : found(sieve.starts_.size()), terms(sieve.outputs_.size()) {}

    MarkSet found;
    /// The round, and in the lowest byte the parts that have held in it.
    std::vector<std::uint64_t> terms;
    std::uint64_t round = 0;
  };

  struct Added {
    std::uint32_t term = 0;
    std::vector<TestId> atoms;  ///< The inputs that it uses.
  };

  /// Adds one of the filters that `lookups` was made for. Takes out of its `tests` those that need no second
  /// look.
  Added add(std::vector<TestId>& tests, const AlphaTests& all, const SieveLookups& lookups, Inputs& inputs);
  /// Sets what a filter's term leads to.
  void lead(std::uint32_t term, std::uint32_t target) { outputs_[term].term = target; }

  /// After the last `add`.
  void finish();

  /// Adds the targets of the filters that `state.found` satisfies, and empties it.
  void sift(State& state, MarkSet& targets) const;

 private:
  class Wiring;
  /// Leads to one part of a term, which is a conjunction. A term holds when it has all 8 bits, so `bits` has
  /// those of no part too. With no bits, `term` is a target.
  struct Wire {
    std::uint32_t term = 0;
    std::uint8_t bits = 0;
  };

  std::vector<std::vector<Wire>> inputs_;  ///< Until `finish`.
  /// Those of input `i` are from `starts_[i]` to `starts_[i + 1]`, side by side to spare the cache.
  std::vector<Wire> wires_;
  std::vector<std::uint32_t> starts_{0};
  std::vector<Wire> outputs_;  ///< For each term.
};

}  // namespace weir
