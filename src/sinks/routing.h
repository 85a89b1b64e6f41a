#pragma once

#include <span>
#include <string>

#include "sinks/firing_alerts.h"
#include "weir/engine.h"

// Which of an engine's records a sink gets.

namespace weir {

SinkBatch records_for(const std::string& sink, const Records& records);

/// For a sink that follows matches. `rules` are the names of those in force.
SinkBatch alerts_for(const std::string& sink, const Records& records, std::span<const std::string> rules,
                     FiringAlerts& firing);

/// The ends of the matches that a reload has dropped.
SinkBatch alerts_ended_by(const Reload& reload, FiringAlerts& firing);

}  // namespace weir
