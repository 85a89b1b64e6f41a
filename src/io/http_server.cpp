#include "io/http_server.h"

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

#include <optional>

#include "io/listener.h"

namespace weir {
namespace {

namespace http = boost::beast::http;

/// For the whole of a request, and again for the whole of its response.
constexpr std::chrono::seconds kHttpTimeout{10};

/// Shared with the connections, which may outlive the server inside a stopped io_context.
struct HttpService {
  HttpServer::Options options;
  HttpServer::Handler handler;
  std::size_t connections = 0;
};

class HttpConnection : public std::enable_shared_from_this<HttpConnection> {
 public:
  HttpConnection(Listener::Socket socket, const Address& peer, std::shared_ptr<HttpService> service)
      : peer_(peer),
        socket_(std::move(socket)),
        deadline_(socket_.get_executor()),
        service_(std::move(service)) {
    ++service_->connections;
  }
  ~HttpConnection() { --service_->connections; }

  void read() {
    parser_.emplace();
    parser_->body_limit(service_->options.max_body_bytes);
    start_deadline();
    http::async_read(
        socket_, buffer_, *parser_,
        [self = shared_from_this()](const ErrorCode& error, std::size_t) { self->answer(error); });
  }

 private:
  void start_deadline() {
    deadline_.expires_after(kHttpTimeout);
    deadline_.async_wait([weak = weak_from_this()](const ErrorCode& error) {
      const auto self = weak.lock();
      if (self && !error) self->socket_.close();
    });
  }

  void answer(const ErrorCode& error) {
    deadline_.cancel();
    if (error == http::error::end_of_stream || !socket_.is_open()) return;
    if (error == http::error::body_limit) return write({413, "The body is too large.\n"}, false);
    if (error == http::error::header_limit) return write({431, "The header is too large.\n"}, false);
    if (error) return write({400, "This is not an HTTP request.\n"}, false);

    http::request<http::string_body>& message = parser_->get();
    const std::string_view target = message.target();
    HttpRequest request{.peer = peer_,
                        .method = is_head() ? "GET" : std::string(message.method_string()),
                        .path = std::string(target.substr(0, target.find('?'))),
                        .body = std::move(message.body())};
    for (const auto& field : message) request.headers.emplace_back(field.name_string(), field.value());
    service_->handler(request, [self = shared_from_this(), keep = message.keep_alive()](
                                   HttpResponse response) { self->write(std::move(response), keep); });
  }

  bool is_head() const { return parser_->get().method() == http::verb::head; }

  void write(HttpResponse response, bool keep_alive) {
    response_ = {};
    response_.result(response.status);
    response_.version(parser_->get().version());
    response_.set(http::field::content_type, response.content_type);
    for (const auto& [name, value] : response.headers) response_.set(name, value);
    response_.keep_alive(keep_alive);
    response_.content_length(response.body.size());
    if (!is_head()) response_.body() = std::move(response.body);
    start_deadline();
    http::async_write(socket_, response_,
                      [self = shared_from_this(), keep_alive](const ErrorCode& error, std::size_t) {
                        if (!error && keep_alive) self->read();
                      });
  }

  Address peer_;
  Listener::Socket socket_;
  asio::steady_timer deadline_;
  std::shared_ptr<HttpService> service_;
  boost::beast::flat_buffer buffer_;
  std::optional<http::request_parser<http::string_body>> parser_;
  http::response<http::string_body> response_;
};

}  // namespace

class HttpServer::Acceptor : public Listener {
 public:
  using Listener::Listener;
};

HttpServer::HttpServer(asio::io_context& io, Options options, Handler handler) {
  const auto service = std::make_shared<HttpService>(HttpService{std::move(options), std::move(handler)});
  Listener::Owner owner{
      .name = service->options.name,
      .has_room = [service] { return service->connections < service->options.max_connections; },
      .accept =
          [service](Listener::Socket socket, const Address& peer) {
            std::make_shared<HttpConnection>(std::move(socket), peer, service)->read();
          }};
  acceptor_ = std::make_unique<Acceptor>(io, service->options.listen, std::move(owner));
}

HttpServer::~HttpServer() = default;

Address HttpServer::address() const { return acceptor_->address(); }

}  // namespace weir
