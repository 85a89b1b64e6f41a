#pragma once

#include <map>

#include "daemon/config.h"
#include "daemon/state_folder.h"
#include "sinks/firing_alerts.h"
#include "sinks/sink_notes.h"
#include "sinks/spool.h"
#include "store/state_store.h"

namespace weir {

/// What earlier runs have left for a sink.
struct RecoveredSink {
  Spool spool;  ///< With all that it was given and is not known to have taken.
  FileMark mark;
  GivenLines given;
  FiringAlerts firing;  ///< As at the snapshot.
};

/// Gives one for each sink in the configuration. What the log holds for any other is left in its spool.
/// `folder` and `store` may be null. Throws std::runtime_error.
std::map<std::string, RecoveredSink, std::less<>> recover_sinks(const Config& config,
                                                                const StateFolder* folder,
                                                                const StateStore* store);

}  // namespace weir
