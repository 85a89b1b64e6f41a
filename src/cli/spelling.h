#pragma once

#include <functional>
#include <string>

#include "compiler/checked_rules.h"

namespace weir {

/// An expression of a rule, as its author might write it. `name_of` gives what a condition's fact is called,
/// if anything.
std::string spell_expression(const Expr& expr, const Rule& rule,
                             const std::function<std::string(std::size_t condition)>& name_of);

}  // namespace weir
