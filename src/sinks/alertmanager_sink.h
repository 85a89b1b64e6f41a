#pragma once

#include "sinks/sink.h"

namespace weir {

/// Posts records as alerts, and keeps those of state rules firing until their matches cease.
SinkOpener read_alertmanager_sink(const YamlNode& node, SettingsContext& context);

}  // namespace weir
