#pragma once

#include <string>

#include "cli/replay_engine.h"
#include "compiler/checked_rules.h"

namespace weir {

/// A line on what the rules looked for in vain, or nothing. `subject` is the one rule of interest, if any.
std::string describe_unseen_fields(const CheckedRules& rules, const ReplayResult& result,
                                   const Rule* subject = nullptr);

}  // namespace weir
