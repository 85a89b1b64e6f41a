#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "rete/alpha_index.h"
#include "rete/alpha_sieve.h"
#include "rete/alpha_tests.h"

namespace weir {

/// One node of the discrimination tree.
struct AlphaStep {
  enum class Do : std::uint8_t {
    // The commonest tests, on a bare field, which are decided on the spot if its value is ordinary.
    equal,
    range,
    prefix,
    suffix,
    test,    ///< Any other.
    bounds,  ///< Fails for a number that is outside the ranges of all that depend on it.
    search,  ///< Looks the subject up in an index, whose targets are the starts of blocks.
    gather,  ///< The same in an index whose targets are inputs of the sieve.
    sift,    ///< Finds the blocks that those inputs lead to.
    pass,    ///< A filter has passed.
    end,     ///< Of a block.
  };

  Do action = Do::end;
  bool negated = false;
  std::uint32_t id = 0;  ///< Of the test, index or filter.
  std::uint32_t slot = AlphaSubject::kComputed;
  std::uint32_t size = 1;  ///< A test that fails skips this many steps: itself and all that depend on it.
  Value constant;
  double low = 0;
  double high = 0;
  std::uint32_t subject = 0;
  std::uint32_t dependents = 0;  ///< Index into AlphaProgram::dependents.
};

/// The discrimination tree, laid out flat. A block is a run of steps, each followed by those that depend on
/// it. A fact starts at the root block, and indexes lead it to others. Each filter passes at just one step.
struct AlphaProgram {
  std::vector<AlphaStep> steps;
  std::uint32_t root = 0;
  std::vector<std::unique_ptr<const AlphaIndex>> indexes;
  AlphaSieve sieve;
  /// Lists of the filters that rest on a step, any of which an error there may belong to.
  std::vector<std::vector<std::uint32_t>> dependents;
  std::vector<std::string> descriptions;  ///< For each filter.
};

/// The tests must outlive the program.
AlphaProgram plan_alpha_program(const AlphaTests& tests, std::size_t types);

}  // namespace weir
