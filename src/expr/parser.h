#pragma once

#include <string_view>

#include "expr/expr.h"

namespace weir {

/// Throws ExprError.
ExprPtr parse_expression(std::string_view text);

/// Text with `${EXPR}` in it, as one expression that gives text. Throws ExprError.
ExprPtr parse_template(std::string_view text);

}  // namespace weir
