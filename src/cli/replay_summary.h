#pragma once

#include <string>

#include "cli/replay_engine.h"

namespace weir {

/// What a rule's author should know about a finished replay, in a few dozen lines at most.
std::string summarize_replay(const Rules& rules, const ReplayResult& result, double seconds);

}  // namespace weir
