#pragma once

#include <boost/asio/ssl/context.hpp>

#include "io/settings.h"

// Slow to compile, so only for the .cpp files of this folder.

namespace weir {

struct TlsServer {
  boost::asio::ssl::context context{boost::asio::ssl::context::tls_server};
  Duration handshake_timeout = 10 * kSecond;
};

/// Reads the `tls` map of a listener, and the files that it names.
std::shared_ptr<TlsServer> read_tls_server(const YamlNode& node, SettingsContext& context);

}  // namespace weir
