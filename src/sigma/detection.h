#pragma once

#include "sigma/selection.h"

namespace weir {

/// The test on `this` that the `condition` of a `detection` makes of the selections beside it. A `filter` is
/// read alike, and there `rules` is no selection. Throws SigmaFault.
ExprPtr compile_detection(const YamlNode& detection, bool is_filter, const SigmaScope& scope);

}  // namespace weir
