#pragma once

#include "daemon/config.h"

namespace weir {

/// Runs until SIGTERM or SIGINT, then drains. False if something was lost, which the log explains.
/// Throws std::runtime_error if it cannot start.
bool run_daemon(const Config& config, const Rules& rules);

}  // namespace weir
