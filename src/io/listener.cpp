#include "io/listener.h"

#include <fmt/core.h>
#include <poll.h>

#include "io/tls.h"
#include "io/wall_clock.h"

namespace weir {
namespace {

constexpr int kBacklog = 4096;
constexpr int kAcceptsPerTurn = 64;
constexpr std::chrono::milliseconds kAcceptRetry{20};

}  // namespace

Listener::Listener(asio::io_context& io, ListenerOptions options, Accept accept)
    : options_(std::move(options)), accept_(std::move(accept)), acceptor_(io), retry_(io) {
  // Connections inherit keep-alive, which ends those whose peer has vanished.
  bind_socket(acceptor_, options_.listen.address, asio::socket_base::reuse_address(true),
              asio::socket_base::keep_alive(true));
  acceptor_.listen(kBacklog);
  wait();
}

void Listener::stop() {
  stopping_ = true;
  acceptor_.cancel();
  retry_.cancel();
  for (const auto& stream : handshakes_) stream->hurry(steady_time() + kStoppingPatience);
  accept_waiting();
}

void Listener::wait() {
  acceptor_.async_wait(asio::socket_base::wait_read, [this](const ErrorCode& error) {
    if (!error) accept_waiting();
  });
}

bool Listener::has_waiting() {
  pollfd request{.fd = acceptor_.native_handle(), .events = POLLIN};
  return ::poll(&request, 1, 0) != 0;
}

void Listener::accept_waiting() {
  if (!acceptor_.is_open()) return;
  for (int turn = 0; stopping_ ? accepted_while_stopping_ <= kBacklog : turn < kAcceptsPerTurn; ++turn) {
    if (!has_waiting()) break;
    if (*open_ >= options_.max_connections || *options_.spare_descriptors == 0)
      return retry_later("too many are open");

    ErrorCode error;
    asio::ip::tcp::endpoint endpoint;
    PeerStream::Socket socket(acceptor_.get_executor());
    acceptor_.accept(socket, endpoint, error);
    if (error) {
      if (error == asio::error::would_block || error == asio::error::connection_aborted) continue;
      return retry_later(error.message());
    }
    if (stopping_) ++accepted_while_stopping_;

    const Address peer = address_of(endpoint);
    if (filter_.admit(peer)) admit(std::move(socket), peer);
  }
  if (stopping_) {
    acceptor_.close();
  } else {
    wait();
  }
}

void Listener::admit(PeerStream::Socket socket, const Address& peer) {
  ++*open_;
  --*options_.spare_descriptors;
  auto stream = std::make_shared<PeerStream>(std::move(socket), peer,
                                             [open = open_, spare = options_.spare_descriptors] {
                                               --*open;
                                               ++*spare;
                                             });
  if (options_.listen.tls) return shake_hands(stream);
  accept_(std::move(stream));
}

void Listener::shake_hands(const std::shared_ptr<PeerStream>& stream) {
  TlsServer& tls = *options_.listen.tls;
  const Time deadline = after(steady_time(), stopping_ ? kStoppingPatience : tls.handshake_timeout);
  const auto entry = handshakes_.insert(handshakes_.end(), stream);
  stream->handshake(tls, deadline, [this, entry](const ErrorCode& error) {
    std::shared_ptr<PeerStream> shaken = std::move(*entry);
    handshakes_.erase(entry);
    if (!error) return accept_(std::move(shaken));
    ++failed_handshakes_;
    handshake_log_.warn([&] {
      return fmt::format("{} refused {}, whose TLS handshake failed: {}", options_.name,
                         to_string(shaken->peer()), error.message());
    });
  });
}

void Listener::sample(const SampleWriter& writer) const {
  filter_.sample(writer);
  writer.gauge("weir_tcp_connections", *open_, "Open connections.");
  writer.counter("weir_tcp_accept_delays_total", delays_,
                 "Times that a connection had to wait for room or for a file descriptor.");
  writer.counter("weir_tls_handshake_failures_total", failed_handshakes_,
                 "TLS handshakes that failed or took too long.");
}

// The connection stays queued, so waiting on the acceptor would spin.
void Listener::retry_later(const std::string& cause) {
  ++delays_;
  delay_log_.warn([&] { return fmt::format("{} keeps new connections waiting: {}", options_.name, cause); });
  retry_.expires_after(kAcceptRetry);
  retry_.async_wait([this](const ErrorCode& error) {
    if (!error) accept_waiting();
  });
}

}  // namespace weir
