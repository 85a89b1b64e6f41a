#pragma once

#include "sinks/sink.h"

namespace weir {

/// Posts records to a webhook.
SinkOpener read_http_sink(const YamlNode& node, SettingsContext& context);

}  // namespace weir
