#pragma once

#include <vector>

#include "compiler/checked_rules.h"

namespace weir::oracle {

/// `values` holds the argument for each member, oldest first, or `true` for `count()`.
Value compute(const Aggregate& aggregate, std::vector<Value> values, Arena& arena);

}  // namespace weir::oracle
