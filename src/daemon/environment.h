#pragma once

#include <string>
#include <string_view>

#include "rules/diagnostics.h"

namespace weir {

/// Replaces `${NAME}` and `${NAME:-default}` in one value; `$${` stands for `${`. What a variable holds is
/// not expanded again. An unset name is reported at `position`.
std::string expand_environment(std::string_view text, const SourcePosition& position,
                               Diagnostics& diagnostics);

}  // namespace weir
