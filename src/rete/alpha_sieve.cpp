#include "rete/alpha_sieve.h"

#include <algorithm>

namespace weir {
namespace {

constexpr std::size_t kMostParts = 8;
constexpr std::uint8_t kAllParts = 0xff;

}  // namespace

class AlphaSieve::Wiring {
 public:
  Wiring(AlphaSieve& sieve, const AlphaTests& all, std::span<const AlphaEstimate> estimates, Inputs& inputs)
      : sieve_(sieve), all_(all), estimates_(estimates), inputs_(inputs) {}

  /// Gives the parts that the term does not decide.
  std::vector<TestId> add_term(std::vector<TestId> parts, Wire output) {
    const auto term = static_cast<std::uint32_t>(sieve_.outputs_.size());
    sieve_.outputs_.push_back(output);
    const std::vector<TestId> chosen = choose(parts);
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      const auto bits = static_cast<std::uint8_t>(kAllParts << chosen.size() | 1U << i);
      if (connect(chosen[i], {term, bits})) std::erase(parts, chosen[i]);
    }
    return parts;
  }

  std::vector<TestId> take_atoms() { return std::move(atoms_); }

 private:
  std::vector<TestId> choose(std::vector<TestId> parts) const {
    const auto worth = [&](TestId id) { return estimates_[id].worth; };
    std::erase_if(parts, [&, best = worth(std::ranges::min(parts, {}, worth))](TestId id) {
      return worth(id) != best;
    });
    std::ranges::stable_sort(parts, {}, [&](TestId id) { return estimates_[id].cover_chance; });
    const bool is_telling = worth(parts[0]) == AlphaEstimate::Worth::telling;
    parts.resize(std::min(parts.size(), is_telling ? kMostParts : 1));
    return parts;
  }

  /// Gives whether the wire is live only if the test holds.
  bool connect(TestId id, Wire wire) {
    const AlphaTest& test = all_.tests[id];
    if (test.kind == AlphaTest::Kind::all_of) return add_term(test.parts, wire).empty();
    if (test.kind == AlphaTest::Kind::any_of) {
      bool is_exact = true;
      for (const TestId part : test.parts) is_exact &= connect(part, wire);
      return is_exact;
    }
    const auto [input, is_new] = inputs_.try_emplace(id, sieve_.inputs_.size());
    if (is_new) sieve_.inputs_.emplace_back();
    sieve_.inputs_[input->second].push_back(wire);
    atoms_.push_back(id);
    return estimates_[id].cover_is_exact;
  }

  AlphaSieve& sieve_;
  const AlphaTests& all_;
  std::span<const AlphaEstimate> estimates_;
  Inputs& inputs_;
  std::vector<TestId> atoms_;
};

AlphaSieve::Added AlphaSieve::add(std::vector<TestId>& tests, const AlphaTests& all,
                                  std::span<const AlphaEstimate> estimates, Inputs& inputs) {
  const auto term = static_cast<std::uint32_t>(outputs_.size());
  Wiring wiring(*this, all, estimates, inputs);
  tests = wiring.add_term(tests, {});
  return {term, wiring.take_atoms()};
}

void AlphaSieve::sift(State& state, MarkSet& targets) const {
  const std::uint64_t round = state.round += kAllParts + 1;
  std::uint64_t* const terms = state.terms.data();
  for (const std::uint32_t input : state.found.marked()) {
    for (Wire wire : inputs_[input]) {
      while (true) {
        const std::uint64_t before = terms[wire.term];
        const std::uint64_t after = terms[wire.term] = std::max(before, round) | wire.bits;
        if (after != (round | kAllParts) || after == before) [[likely]]
          break;
        wire = outputs_[wire.term];
        if (wire.bits != 0) continue;
        targets.add(wire.term);
        break;
      }
    }
  }
  state.found.clear();
}

}  // namespace weir
