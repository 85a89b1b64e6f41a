#pragma once

#include "daemon/config.h"

namespace weir {

/// As `run_daemon`, for a configuration with a Kafka source.
bool run_kafka_daemon(const Config& config, const Rules& rules);

}  // namespace weir
