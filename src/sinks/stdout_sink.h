#pragma once

#include "sinks/sink.h"

namespace weir {

std::unique_ptr<Sink> open_stdout_sink();
SinkOpener read_stdout_sink(const YamlNode& node, SettingsContext& context);

}  // namespace weir
