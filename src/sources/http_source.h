#pragma once

#include "sources/source.h"

namespace weir {

/// JSON in the bodies of POST requests. Each connection is a sender.
SourceOpener read_http_source(const YamlNode& node, SettingsContext& context);

}  // namespace weir
