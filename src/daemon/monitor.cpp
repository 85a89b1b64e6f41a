#include "daemon/monitor.h"

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include "io/log.h"
#include "metrics/metrics.h"

namespace weir {
namespace {

HttpResponse answer_monitoring(const HttpRequest& request, const Monitored& daemon) {
  if (request.path != "/metrics" && request.path != "/-/healthy" && request.path != "/-/ready") {
    return {404, "The paths are /metrics, /-/healthy, /-/ready and /-/reload.\n"};
  }
  if (request.method != "GET")
    return {.status = 405, .body = "Use GET.\n", .headers = {{"Allow", "GET, HEAD"}}};
  if (request.path == "/-/healthy") return {200, "weir is healthy.\n"};
  if (request.path == "/-/ready") {
    if (daemon.is_stopping()) return {503, "weir is stopping.\n"};
    return daemon.is_ready() ? HttpResponse{200, "weir is ready.\n"}
                             : HttpResponse{503, "weir is not ready.\n"};
  }
  std::vector<Sample> samples;
  daemon.sample(SampleWriter(samples));
  return {200, exposition(samples), std::string(kExpositionType)};
}

void answer_reload(boost::asio::io_context& io, const HttpRequest& request, const Monitored& daemon,
                   const HttpServer::Respond& respond) {
  if (request.header("origin")) return respond(HttpResponse::from_web_page());
  if (request.method != "POST") return respond(HttpResponse::not_a_post());
  if (daemon.is_stopping()) return respond({503, "weir is stopping.\n"});
  // The last copy of `respond` may close the connection, which only this thread may do.
  daemon.reload([&io, once = std::make_shared<HttpServer::Respond>(respond)](const ReloadOutcome& outcome) {
    boost::asio::post(
        io, [once, outcome] { std::exchange(*once, {})({outcome.succeeded ? 200U : 500U, outcome.report}); });
  });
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
      [&io, daemon = std::move(daemon)](const HttpRequest& request, const HttpServer::Respond& respond) {
        if (request.path == "/-/reload") return answer_reload(io, request, daemon, respond);
        respond(answer_monitoring(request, daemon));
      });
  log_info("metrics are at http://" + to_string(server->address()) + "/metrics");
  return server;
}

}  // namespace weir
