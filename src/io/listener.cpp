#include "io/listener.h"

#include <fmt/core.h>
#include <poll.h>

namespace weir {
namespace {

constexpr int kBacklog = 4096;
constexpr int kAcceptsPerTurn = 64;
constexpr std::chrono::milliseconds kAcceptRetry{20};

}  // namespace

Listener::Listener(asio::io_context& io, ListenOptions options, Owner owner)
    : options_(std::move(options)), owner_(std::move(owner)), acceptor_(io), retry_(io) {
  // Connections inherit keep-alive, which ends those whose peer has vanished.
  bind_socket(acceptor_, options_.address, asio::socket_base::reuse_address(true),
              asio::socket_base::keep_alive(true));
  acceptor_.listen(kBacklog);
  wait();
}

void Listener::stop() {
  stopping_ = true;
  acceptor_.cancel();
  retry_.cancel();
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
  if (!is_open()) return;
  for (int turn = 0; stopping_ ? accepted_while_stopping_ <= kBacklog : turn < kAcceptsPerTurn; ++turn) {
    if (!has_waiting()) break;
    if (!owner_.has_room()) return retry_later("too many are open");

    ErrorCode error;
    asio::ip::tcp::endpoint endpoint;
    Socket socket(acceptor_.get_executor());
    acceptor_.accept(socket, endpoint, error);
    if (error) {
      if (error == asio::error::would_block || error == asio::error::connection_aborted) continue;
      return retry_later(error.message());
    }
    if (stopping_) ++accepted_while_stopping_;

    const Address peer = address_of(endpoint);
    if (options_.admits(peer)) {
      owner_.accept(std::move(socket), peer);
    } else {
      ++refused_;
      refusal_log_.warn([&] {
        return fmt::format("{} refused {}, which is not in 'allow'", owner_.name, to_string(peer));
      });
    }
  }
  if (stopping_) {
    acceptor_.close();
  } else {
    wait();
  }
}

// The connection stays queued, so waiting on the acceptor would spin.
void Listener::retry_later(const std::string& cause) {
  ++delays_;
  delay_log_.warn([&] { return fmt::format("{} keeps new connections waiting: {}", owner_.name, cause); });
  retry_.expires_after(kAcceptRetry);
  retry_.async_wait([this](const ErrorCode& error) {
    if (!error) accept_waiting();
  });
}

}  // namespace weir
