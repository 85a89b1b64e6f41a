#pragma once

#include <functional>

#include "io/http_server.h"
#include "io/samples.h"

namespace weir {

/// What the monitoring paths ask of the daemon.
struct Monitored {
  std::function<void(const SampleWriter&)> sample;
  std::function<bool()> is_ready;
};

/// Serves /metrics, /-/healthy and /-/ready, and logs where.
std::unique_ptr<HttpServer> serve_monitoring(boost::asio::io_context& io, const ListenOptions& listen,
                                             Monitored daemon);

}  // namespace weir
