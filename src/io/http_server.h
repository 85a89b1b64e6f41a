#pragma once

#include <any>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/byte_budget.h"
#include "io/listen_options.h"
#include "io/samples.h"

namespace boost::asio {
class io_context;
}

namespace weir {

using HttpHeaders = std::vector<std::pair<std::string, std::string>>;

struct HttpRequest {
  HttpRequest(const Address& from, std::any& state, std::shared_ptr<std::size_t> free_bytes)
      : peer(from), connection_state(state), memory(std::move(free_bytes)) {}

  Address peer;
  std::any& connection_state;  ///< For the handler's use. It lasts as long as the connection.
  BudgetShare memory;          ///< Covers the body. A handler that makes more of it asks here.
  std::string method;          ///< GET for a HEAD, whose body the server leaves out.
  std::string path;            ///< Without the query.
  HttpHeaders headers;         ///< With names in lower case.
  std::string body;

  /// The value of the first header with this name.
  std::optional<std::string_view> header(std::string_view name) const;
};

struct HttpResponse {
  unsigned status = 200;
  std::string body;
  std::string content_type = "text/plain; charset=utf-8";
  HttpHeaders headers;

  /// 429, with a Retry-After.
  static HttpResponse busy();
  /// 403.
  static HttpResponse from_web_page();
  /// 405.
  static HttpResponse not_a_post();
  /// 413.
  static HttpResponse too_large(std::size_t max_body_bytes);
};

/// HTTP/1.1 with keep-alive. A request that is malformed, too large or too slow is answered here. Runs on the
/// thread of `io`; destroy it only once that has stopped.
class HttpServer {
 public:
  /// To be called once, now or later, on the server's thread. The request lasts until then.
  using Respond = std::function<void(const HttpResponse&)>;
  using Handler = std::function<void(HttpRequest&, const Respond&)>;

  struct Options {
    ListenerOptions listener;
    std::size_t max_body_bytes = 0;
    std::size_t max_buffered_bytes = 0;  ///< For all bodies together.
    /// For the whole of a request, for the whole of a response, and for the pause between them.
    Duration timeout = 0;
    /// If set, it may refuse a request before its body is read.
    std::function<std::optional<HttpResponse>(const HttpRequest&)> screen;
    /// If set, it is told of every response.
    std::function<void(const Address& peer, const HttpResponse&)> observe;
  };

  /// Throws std::runtime_error if it cannot listen.
  HttpServer(boost::asio::io_context& io, Options options, Handler handler);
  ~HttpServer();

  Address address() const;
  /// Answers the requests that have begun to arrive, and takes no more.
  void stop();
  bool is_drained() const;
  /// The listener's metrics. For any thread.
  void sample(const SampleWriter& writer) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace weir
