#pragma once

#include <functional>
#include <vector>

#include "compiler/plan.h"

namespace weir {

/// Each rule in one unit, with the unit's stage. Units are in the order of their first rules.
std::vector<Unit> make_units(const CheckedRules& rules);

void for_each_type_read(const Rule& rule, const std::function<void(TypeId)>& visit);
/// Every action but `emit`, of `then` and `clear`.
void for_each_write(const Rule& rule, const std::function<void(const Action&)>& visit);

}  // namespace weir
