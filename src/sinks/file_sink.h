#pragma once

#include "sinks/sink.h"

namespace weir {

/// Appends to a file, which it opens again on SIGHUP.
SinkOpener read_file_sink(const YamlNode& node, SettingsContext& context);

}  // namespace weir
