#pragma once

#include "sinks/sink.h"

namespace weir {

/// Sends JSON lines over one connection, which it opens when there is something to send.
SinkOpener read_tcp_sink(const YamlNode& node, SettingsContext& context);

}  // namespace weir
