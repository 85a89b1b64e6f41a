#pragma once

#include "sources/source.h"

namespace weir {

struct UdpSourceOptions {
  StreamOptions stream;
  std::size_t max_peers = 10'000;
  std::size_t max_datagram_bytes = std::size_t{64} << 10;
  std::size_t receive_buffer_bytes = std::size_t{16} << 20;
};

/// One or more JSON lines in each datagram. Each address and port that sends is a sender.
SourceOpener udp_source(UdpSourceOptions options);
SourceOpener read_udp_source(const YamlNode& node, SettingsContext& context);

}  // namespace weir
