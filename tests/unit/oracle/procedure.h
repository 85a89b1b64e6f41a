#pragma once

#include <string>
#include <vector>

#include "world.h"

namespace weir::oracle {

struct Budget {
  std::uint64_t firings = 2'000;
  std::uint64_t work = 1'000'000;
};

struct Outcome {
  std::vector<std::string> records;    ///< In order, without ids or newlines.
  std::vector<std::uint64_t> firings;  ///< By rule. For a definition, the entities that it wrote.
  std::vector<std::string> sorted;     ///< The input, in the order in which it was processed.
  Duration greatest_lateness = 0;
  bool all_have_times = true;
};

/// Runs lines that each hold a JSON object as one file, then moves the clock on. Throws OverBudget.
Outcome run_procedure(const CheckedRules& rules, const std::vector<std::string>& lines, Duration advance,
                      const Budget& budget = {});

}  // namespace weir::oracle
