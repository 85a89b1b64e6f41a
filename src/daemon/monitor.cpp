#include "daemon/monitor.h"

#include "io/log.h"
#include "metrics/metrics.h"

namespace weir {
namespace {

HttpResponse answer_monitoring(const HttpRequest& request, const Monitored& daemon) {
  if (request.path == "/-/reload") return {501, "This version of weir does not reload. Restart it.\n"};
  if (request.path != "/metrics" && request.path != "/-/healthy" && request.path != "/-/ready") {
    return {404, "The paths are /metrics, /-/healthy and /-/ready.\n"};
  }
  if (request.method != "GET")
    return {.status = 405, .body = "Use GET.\n", .headers = {{"Allow", "GET, HEAD"}}};
  if (request.path == "/-/healthy") return {200, "weir is healthy.\n"};
  if (request.path == "/-/ready") {
    return daemon.is_ready() ? HttpResponse{200, "weir is ready.\n"}
                             : HttpResponse{503, "weir is stopping.\n"};
  }
  std::vector<Sample> samples;
  daemon.sample(SampleWriter(samples));
  return {200, exposition(samples), std::string(kExpositionType)};
}

}  // namespace

std::unique_ptr<HttpServer> serve_monitoring(boost::asio::io_context& io, const ListenOptions& listen,
                                             Monitored daemon) {
  HttpServer::Options options{.listener = {.name = "metrics", .listen = listen, .max_connections = 128},
                              .max_body_bytes = 4096,
                              .max_buffered_bytes = 128 * 4096,
                              .timeout = 10 * kSecond};
  auto server = std::make_unique<HttpServer>(
      io, std::move(options),
      [daemon = std::move(daemon)](const HttpRequest& request, const HttpServer::Respond& respond) {
        respond(answer_monitoring(request, daemon));
      });
  log_info("metrics are at http://" + to_string(server->address()) + "/metrics");
  return server;
}

}  // namespace weir
