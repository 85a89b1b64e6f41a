#include "io/http_server.h"

#include <boost/beast/http/status.hpp>
#include <fmt/core.h>

#include <unordered_set>

#include "io/http_parser.h"
#include "io/listener.h"
#include "io/wall_clock.h"

namespace weir {

namespace http = boost::beast::http;

constexpr std::size_t kMaxHeaderBytes = 8192;

class HttpConnection;

/// Shared with the connections, which may outlive the server inside a stopped io_context.
struct HttpService {
  asio::io_context& io;
  HttpServer::Options options;
  HttpServer::Handler handler;
  std::shared_ptr<std::size_t> free_bytes = std::make_shared<std::size_t>(options.max_buffered_bytes);
  std::vector<char> buffer = std::vector<char>(std::size_t{64} << 10);
  std::unordered_set<HttpConnection*> connections;
  bool stopping = false;
};

class HttpConnection : public std::enable_shared_from_this<HttpConnection> {
 public:
  HttpConnection(std::shared_ptr<PeerStream> stream, std::shared_ptr<HttpService> service)
      : stream_(std::move(stream)), service_(std::move(service)) {
    service_->connections.insert(this);
  }
  ~HttpConnection() { service_->connections.erase(this); }

  void begin_request() {
    parser_.emplace(request_.emplace(stream_->peer(), state_, service_->free_bytes));
    parser_->body_limit(service_->options.max_body_bytes);
    parser_->header_limit(kMaxHeaderBytes);
    header_bytes_ = 0;
    restart_deadline();
    if (unparsed_.empty()) return read();
    parse();
  }

  void hurry() {
    deadline_ = std::min(deadline_, steady_time() + kStoppingPatience);
    stream_->hurry(is_idle() ? steady_time() : deadline_);
  }

 private:
  using Step = void (HttpConnection::*)();

  bool is_idle() const { return parser_ && !parser_->got_some(); }

  void restart_deadline() {
    deadline_ = after(steady_time(), service_->stopping ? kStoppingPatience : service_->options.timeout);
  }

  /// The step must look at the deadline itself: input that never pauses never lets a wait time out.
  void await_input(Step next) {
    stream_->await_input(deadline_, [self = shared_from_this(), next](const ErrorCode&) { (*self.*next)(); });
  }

  void write(std::string bytes, Step next) {
    output_ = std::move(bytes);
    restart_deadline();
    stream_->write(output_, deadline_, [self = shared_from_this(), next](const ErrorCode& error) {
      if (!error) (*self.*next)();
    });
  }

  void read() {
    ErrorCode error;
    const std::size_t size = stream_->read_now(service_->buffer, error);
    if (error && error != asio::error::would_block) return;
    if (is_idle() && size > 0) restart_deadline();
    const bool is_overdue = steady_time() >= deadline_;
    if (is_idle() && size == 0 && (is_overdue || service_->stopping)) return;
    if (is_overdue) return refuse({408, "The request took too long to arrive.\n"});
    unparsed_.append(service_->buffer.data(), size);
    parse();
  }

  void parse() {
    ErrorCode error;
    std::size_t used = 0;
    const bool had_header = parser_->is_header_done();
    while (used < unparsed_.size() && !error && !parser_->is_done() &&
           parser_->is_header_done() == had_header)
      used += parser_->put(asio::buffer(unparsed_) + used, error);
    unparsed_ = unparsed_.substr(used);
    if (!had_header) header_bytes_ += used;

    // Beast limits neither a header that comes in pieces, nor the lines around chunks.
    if (error == http::error::header_limit || header_bytes_ > kMaxHeaderBytes ||
        (error == http::error::need_more && unparsed_.size() > kMaxHeaderBytes)) {
      return refuse({431, "The header is too large.\n"});
    }
    if (error == http::error::body_limit)
      return refuse(HttpResponse::too_large(service_->options.max_body_bytes));
    if (error == asio::error::no_buffer_space) return refuse(HttpResponse::busy());
    if (error && error != http::error::need_more) return refuse({400, "This is not an HTTP request.\n"});

    if (!had_header && parser_->is_header_done()) return take_header();
    if (!parser_->is_done()) return await_input(&HttpConnection::read);
    service_->handler(*request_, [self = shared_from_this()](const HttpResponse& response) {
      self->respond(response, self->parser_->keep_alive() && !self->service_->stopping);
    });
  }

  void take_header() {
    if (service_->options.screen) {
      if (const auto refusal = service_->options.screen(*request_)) return refuse(*refusal);
    }
    const bool expects = boost::beast::iequals(request_->header("expect").value_or(""), "100-continue");
    if (expects && !parser_->is_done() && !parser_->is_version_1_0())
      return write("HTTP/1.1 100 Continue\r\n\r\n", &HttpConnection::parse);
    parse();
  }

  void refuse(const HttpResponse& response) { respond(response, false); }

  void respond(const HttpResponse& response, bool keep_alive) {
    if (service_->options.observe) service_->options.observe(stream_->peer(), response);
    std::string bytes = fmt::format(
        "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nConnection: {}\r\n", response.status,
        std::string_view(http::obsolete_reason(http::int_to_status(response.status))), response.content_type,
        response.body.size(), keep_alive ? "keep-alive" : "close");
    for (const auto& [name, value] : response.headers) bytes += fmt::format("{}: {}\r\n", name, value);
    bytes += "\r\n";
    if (!parser_->is_head()) bytes += response.body;
    may_send_more_ = !parser_->is_done() || !unparsed_.empty();
    parser_.reset();
    request_.reset();
    write(std::move(bytes), keep_alive ? &HttpConnection::begin_request : &HttpConnection::end);
  }

  void end() {
    state_.reset();
    stream_->end_output();
    if (may_send_more_ || stream_->unread_bytes() > 0) discard();
  }

  /// Closing with input unread would reset the connection, and the client might never see the response.
  void discard() {
    ErrorCode error;
    stream_->read_now(service_->buffer, error);
    if ((!error || error == asio::error::would_block) && steady_time() < deadline_)
      await_input(&HttpConnection::discard);
  }

  std::shared_ptr<PeerStream> stream_;
  std::shared_ptr<HttpService> service_;
  std::any state_;
  std::optional<HttpRequest> request_;
  std::optional<HttpRequestParser> parser_;
  std::string unparsed_;
  std::string output_;
  std::size_t header_bytes_ = 0;
  bool may_send_more_ = false;
  Time deadline_ = kNever;
};

std::optional<std::string_view> HttpRequest::header(std::string_view name) const {
  const auto found = std::ranges::find(headers, name, &HttpHeaders::value_type::first);
  if (found == headers.end()) return std::nullopt;
  return found->second;
}

HttpResponse HttpResponse::busy() {
  return {.status = 429,
          .body = "weir is busy, and took none of this request. Send it again.\n",
          .headers = {{"Retry-After", "1"}}};
}

HttpResponse HttpResponse::from_web_page() { return {403, "Requests from web pages are refused.\n"}; }

HttpResponse HttpResponse::not_a_post() {
  return {.status = 405, .body = "Use POST.\n", .headers = {{"Allow", "POST"}}};
}

HttpResponse HttpResponse::too_large(std::size_t max_body_bytes) {
  return {413, fmt::format("The body is over {} bytes, as sent or when unpacked.\n", max_body_bytes)};
}

struct HttpServer::Parts {
  explicit Parts(HttpService settings)
      : service(std::make_shared<HttpService>(std::move(settings))),
        listener(service->io, service->options.listener, [this](std::shared_ptr<PeerStream> stream) {
          std::make_shared<HttpConnection>(std::move(stream), service)->begin_request();
        }) {}

  std::shared_ptr<HttpService> service;
  Listener listener;
};

HttpServer::HttpServer(asio::io_context& io, Options options, Handler handler)
    : parts_(std::make_unique<Parts>(HttpService{io, std::move(options), std::move(handler)})) {}

HttpServer::~HttpServer() = default;

Address HttpServer::address() const { return parts_->listener.address(); }

void HttpServer::stop() {
  parts_->service->stopping = true;
  for (HttpConnection* connection : parts_->service->connections) connection->hurry();
  parts_->listener.stop();
}

bool HttpServer::is_drained() const { return parts_->listener.is_drained(); }

void HttpServer::sample(const SampleWriter& writer) const { parts_->listener.sample(writer); }

}  // namespace weir
