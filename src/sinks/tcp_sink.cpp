#include "sinks/tcp_sink.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <re2/re2.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <system_error>

#include "io/file.h"

namespace weir {
namespace {

constexpr timeval kConnectTimeout{.tv_sec = 10};

class TcpSink final : public Sink {
 public:
  TcpSink(std::string host, int port) : host_(std::move(host)), port_(std::to_string(port)) {}
  ~TcpSink() override { disconnect(); }

  /// Owns up only to whole lines, so that the next connection starts with one.
  std::size_t write(std::string_view lines) override {
    if (socket_ >= 0 && !wait_for_room()) {
      disconnect();
      throw std::runtime_error("the receiver closed the connection");
    }
    if (socket_ < 0) connect();
    try {
      const std::string_view sent = lines.substr(cut_, write_some(socket_, lines.substr(cut_)));
      const std::size_t whole = whole_lines_size(sent);
      const std::size_t done = whole == 0 ? 0 : cut_ + whole;
      cut_ += sent.size() - done;
      return done;
    } catch (const std::system_error&) {
      disconnect();
      throw;
    }
  }

  /// Closing with a reply unread would reset the connection, and drop what is still on its way.
  void finish() override {
    if (socket_ < 0) return;
    constexpr int kMostWaits = 200;
    constexpr int kWaitMilliseconds = 10;
    ::shutdown(socket_, SHUT_WR);
    pollfd request{.fd = socket_, .events = POLLIN};
    for (int waits = 0; waits < kMostWaits && !peer_has_closed(); ++waits)
      ::poll(&request, 1, kWaitMilliseconds);
    disconnect();
  }

 private:
  /// A write after the peer has closed would succeed, and be lost. What the peer sends is dropped.
  bool peer_has_closed() const {
    constexpr int kMostReads = 256;  // A peer that never pauses must not keep records from being written.
    std::array<char, std::size_t{64} << 10> reply;
    ssize_t size = 1;
    for (int reads = 0; size > 0 && reads < kMostReads; ++reads)
      size = ::recv(socket_, reply.data(), reply.size(), 0);
    return size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR);
  }

  /// False if the peer closes. It goes on reading, as a peer that answers reads no more until it is heard.
  bool wait_for_room() const {
    pollfd request{.fd = socket_, .events = POLLIN | POLLOUT};
    while ((request.revents & POLLOUT) == 0) {
      ::poll(&request, 1, -1);
      if (peer_has_closed()) return false;
    }
    return true;
  }

  void connect() {
    const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (const int code = ::getaddrinfo(host_.c_str(), port_.c_str(), &hints, &found); code != 0)
      throw std::runtime_error(std::string("cannot look up the host: ") + ::gai_strerror(code));
    int error = 0;
    for (const addrinfo* address = found; address != nullptr && socket_ < 0; address = address->ai_next) {
      if (connect_to(*address)) break;
      error = errno == EINPROGRESS ? ETIMEDOUT : errno;
      disconnect();
    }
    ::freeaddrinfo(found);
    if (socket_ < 0) throw std::system_error(error, std::generic_category(), "cannot connect");
  }

  bool connect_to(const addrinfo& address) {
    const int on = 1;
    socket_ = ::socket(address.ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return socket_ >= 0 &&
           ::setsockopt(socket_, SOL_SOCKET, SO_SNDTIMEO, &kConnectTimeout, sizeof kConnectTimeout) == 0 &&
           ::setsockopt(socket_, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on) == 0 &&
           ::setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
           ::connect(socket_, address.ai_addr, address.ai_addrlen) == 0 &&
           ::fcntl(socket_, F_SETFL, O_NONBLOCK) == 0;
  }

  void disconnect() {
    if (socket_ >= 0) ::close(socket_);
    socket_ = -1;
    cut_ = 0;
  }

  std::string host_;
  std::string port_;
  int socket_ = -1;
  std::size_t cut_ = 0;  ///< How much of the next line this connection has had.
};

}  // namespace

SinkOpener read_tcp_sink(const YamlNode& node, SettingsContext& context) {
  static const RE2 kHostAndPort(R"((?:([\w.-]+)|\[([\w:.%]+)\]):(\d{1,5}))");
  const Settings settings(node, "a tcp sink", context, {"type", "address"});
  settings.require("address");
  std::string name;
  std::string ipv6;
  int port = 0;
  const std::optional<std::string> address = settings.text("address");
  if (address && (!RE2::FullMatch(*address, kHostAndPort, &name, &ipv6, &port) || port < 1 || port > 65535)) {
    settings.refuse("address",
                    "'address' must be a host and a port, such as logs.example.com:5140 or [::1]:5140");
  }
  return {[host = name + ipv6, port] { return std::make_unique<TcpSink>(host, port); }};
}

}  // namespace weir
