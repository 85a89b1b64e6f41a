#pragma once

#include "weir/rules.h"
#include "weir/statistics.h"

// The statistics of an instance, whose units come and go.

namespace weir {

/// Keeps the counts of the rules that stay.
void list_rules(Statistics& totals, const Rules& rules);

void clear_gauges(Statistics& totals);

/// Adds what one engine has counted between two looks at it, and its gauges. All three have the same rules.
void add_increase(Statistics& totals, const Statistics& before, const Statistics& now);

}  // namespace weir
