#pragma once

#include "sources/source.h"

namespace weir {

struct TcpSourceOptions {
  StreamOptions stream;
  std::size_t max_connections = 10'000;
};

/// JSON lines over TCP. Each connection is a sender.
SourceOpener tcp_source(TcpSourceOptions options);
SourceOpener read_tcp_source(const YamlNode& node, SettingsContext& context);

}  // namespace weir
