#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/listen_options.h"

namespace boost::asio {
class io_context;
}

namespace weir {

using HttpHeaders = std::vector<std::pair<std::string, std::string>>;

struct HttpRequest {
  Address peer;
  std::string method;  ///< GET for a HEAD, whose body the server leaves out.
  std::string path;    ///< Without the query.
  HttpHeaders headers;
  std::string body;
};

struct HttpResponse {
  unsigned status = 200;
  std::string body;
  std::string content_type = "text/plain; charset=utf-8";
  HttpHeaders headers;
};

/// HTTP/1.1 with keep-alive. A request that is malformed or too large is answered here, and a client that
/// stalls is dropped. Runs on the thread of `io`; destroy it only once that has stopped.
class HttpServer {
 public:
  /// To be called once, now or later, on the server's thread.
  using Respond = std::function<void(HttpResponse)>;
  using Handler = std::function<void(const HttpRequest&, const Respond&)>;

  struct Options {
    std::string name;  ///< For the log.
    ListenOptions listen;
    std::size_t max_connections = 0;
    std::size_t max_body_bytes = 0;
  };

  /// Throws std::runtime_error if it cannot listen.
  HttpServer(boost::asio::io_context& io, Options options, Handler handler);
  ~HttpServer();

  Address address() const;

 private:
  class Acceptor;
  std::unique_ptr<Acceptor> acceptor_;
};

}  // namespace weir
