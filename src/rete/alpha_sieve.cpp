#include "rete/alpha_sieve.h"

#include <algorithm>
#include <utility>

#include "rete/alpha_index.h"

namespace weir {
namespace {

constexpr std::size_t kMostParts = 8;
constexpr std::uint8_t kAllParts = 0xff;

}  // namespace

class AlphaSieve::Wiring {
 public:
  Wiring(AlphaSieve& sieve, const AlphaTests& all, const SieveLookups& lookups, Inputs& inputs)
      : sieve_(sieve), all_(all), lookups_(lookups), inputs_(inputs) {}

  /// Gives the parts that the term does not decide.
  std::vector<TestId> add_term(std::vector<TestId> parts, Wire output) {
    const auto term = static_cast<std::uint32_t>(sieve_.outputs_.size());
    sieve_.outputs_.push_back(output);
    std::vector<TestId> chosen = lookups_.choose(parts);
    chosen.resize(std::min(chosen.size(), kMostParts));
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      const auto bits = static_cast<std::uint8_t>(kAllParts << chosen.size() | 1U << i);
      if (connect(chosen[i], {term, bits})) std::erase(parts, chosen[i]);
    }
    return parts;
  }

  std::vector<TestId> take_atoms() { return std::move(atoms_); }

 private:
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
    return AlphaIndex::is_exact(test.kind);
  }

  AlphaSieve& sieve_;
  const AlphaTests& all_;
  const SieveLookups& lookups_;
  Inputs& inputs_;
  std::vector<TestId> atoms_;
};

AlphaSieve::Added AlphaSieve::add(std::vector<TestId>& tests, const AlphaTests& all,
                                  const SieveLookups& lookups, Inputs& inputs) {
  const auto term = static_cast<std::uint32_t>(outputs_.size());
  Wiring wiring(*this, all, lookups, inputs);
  tests = wiring.add_term(tests, {});
  return {term, wiring.take_atoms()};
}

void AlphaSieve::finish() {
  for (const std::vector<Wire>& wires : std::exchange(inputs_, {})) {
    wires_.append_range(wires);
    starts_.push_back(static_cast<std::uint32_t>(wires_.size()));
  }
}

void AlphaSieve::sift(State& state, MarkSet& targets) const {
  const std::uint64_t round = state.round += kAllParts + 1;
  std::uint64_t* const terms = state.terms.data();
  for (const std::uint32_t input : state.found.marked()) __builtin_prefetch(wires_.data() + starts_[input]);
  for (const std::uint32_t input : state.found.marked()) {
    for (Wire wire : std::span(wires_.data() + starts_[input], wires_.data() + starts_[input + 1])) {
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
