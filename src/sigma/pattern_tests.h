#pragma once

#include <vector>

#include "expr/expr.h"
#include "sigma/values.h"

namespace weir {

/// `asText(value)` if case counts, and otherwise `caseless(value)`.
ExprPtr comparable_text(ExprPtr value, bool cased);

/// Whether the value, or an element of it, fits one of the patterns. Each pattern becomes the plainest test
/// that it reduces to, as those are what the alpha network indexes.
ExprPtr fits_any_pattern(const ExprPtr& value, const std::vector<SigmaPattern>& patterns, bool cased);

/// A test that every object passes in which some value fits one of the patterns. It searches the object's
/// text, so that few objects need to be taken apart for keywords.
ExprPtr may_hold_any_pattern(const std::vector<SigmaPattern>& patterns);

}  // namespace weir
