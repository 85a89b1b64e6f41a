#pragma once

#include <cstdint>
#include <string>

#include "procedure.h"
#include "weir/rules.h"

namespace weir::oracle {

/// Runs the engine at 1, 2 and 7 workers, with chunk sizes that `seed` picks, and where every object has a
/// time also as a stream, and as one that is interrupted. Says how it first differs from `expected`, or gives
/// nothing if it does not.
std::string first_difference(const Rules& rules, const std::vector<std::string>& lines, Duration advance,
                             const Outcome& expected, std::uint64_t seed);

}  // namespace weir::oracle
