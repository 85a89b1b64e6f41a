#pragma once

#include <functional>

#include "io/http_server.h"
#include "io/samples.h"

namespace weir {

struct ReloadOutcome {
  bool succeeded = false;
  std::string report;  ///< Lines for people.
};

/// What the monitoring paths ask of the daemon.
struct Monitored {
  std::function<void(const SampleWriter&)> sample;
  std::function<bool()> is_stopping;
  std::function<bool()> is_ready;
  /// Not called once it is stopping. It gives the outcome from any thread.
  std::function<void(std::function<void(const ReloadOutcome&)>)> reload;
};

/// Serves /metrics, /-/healthy, /-/ready and /-/reload, and logs where.
std::unique_ptr<HttpServer> serve_monitoring(boost::asio::io_context& io, const ListenOptions& listen,
                                             Monitored daemon);

}  // namespace weir
