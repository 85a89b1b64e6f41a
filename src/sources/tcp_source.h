#pragma once

#include "sources/source.h"

namespace weir {

struct TcpSourceOptions {
  StreamOptions stream;
  std::size_t max_connections = kDefaultMaxConnections;
  Duration timeout = kNever;  ///< The silence after which a connection is closed.
};

/// JSON lines over TCP. Each connection is a sender.
SourceOpener tcp_source(TcpSourceOptions options);
SourceOpener read_tcp_source(const YamlNode& node, SettingsContext& context);

}  // namespace weir
