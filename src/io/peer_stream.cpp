#include "io/peer_stream.h"

#include <boost/asio/post.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/write.hpp>

#include "io/tls.h"
#include "io/wall_clock.h"

namespace weir {

struct PeerStream::Tls {
  Tls(Socket& socket, TlsServer& server) : stream(socket, server.context) {}

  asio::ssl::stream<Socket&> stream;
};

PeerStream::PeerStream(Socket socket, const Address& peer, std::function<void()> on_close)
    : socket_(std::move(socket)),
      peer_(peer),
      on_close_(std::move(on_close)),
      timer_(socket_.get_executor()) {
  socket_.non_blocking(true);
}

PeerStream::~PeerStream() {
  if (resting_descriptor_ >= 0) {
    ::close(resting_descriptor_);
  } else if (tls_) {
    end_output();
  }
  on_close_();
}

/// Gives the handler that ends the operation.
auto PeerStream::begin(Operation operation, Time deadline, Done done) {
  operation_ = operation;
  timed_out_ = false;
  watch(deadline);
  return [self = shared_from_this(), done = std::move(done)](const ErrorCode& error, auto... /*size*/) {
    self->operation_ = Operation::none;
    self->watch(kNever);
    done(error && self->timed_out_ ? asio::error::timed_out : error);
  };
}

void PeerStream::watch(Time deadline) {
  if (std::exchange(deadline_, deadline) != kNever) timer_.cancel();
  if (deadline == kNever) return;
  timer_.expires_at(std::chrono::steady_clock::time_point(std::chrono::nanoseconds(deadline)));
  timer_.async_wait([weak = weak_from_this()](const ErrorCode& error) {
    const auto self = weak.lock();
    if (error || !self || steady_time() < self->deadline_) return;
    self->timed_out_ = true;
    // A transfer has many steps, and a `cancel` could fall between two.
    if (self->operation_ == Operation::waiting) {
      self->socket_.cancel();
    } else {
      self->socket_.close();
    }
  });
}

void PeerStream::hurry(Time deadline) {
  if (operation_ != Operation::none && deadline < deadline_) watch(deadline);
}

void PeerStream::handshake(TlsServer& server, Time deadline, Done done) {
  tls_ = std::make_unique<Tls>(socket_, server);
  tls_->stream.async_handshake(asio::ssl::stream_base::server,
                               begin(Operation::transferring, deadline, std::move(done)));
}

void PeerStream::rest() {
  if (socket_.is_open()) resting_descriptor_ = socket_.release();
}

void PeerStream::end_rest() {
  if (resting_descriptor_ < 0) return;
  const int descriptor = std::exchange(resting_descriptor_, -1);
  // The family matters only for opening a socket.
  ErrorCode error;
  socket_.assign(asio::ip::tcp::v4(), descriptor, error);
  if (error) {
    ::close(descriptor);
  } else {
    socket_.non_blocking(true, error);
  }
  if (error) stop_ = error;
}

std::size_t PeerStream::read_now(std::span<char> buffer, ErrorCode& error) {
  end_rest();
  const asio::mutable_buffer room(buffer.data(), buffer.size());
  if (stop_ == asio::error::would_block) stop_.clear();
  std::size_t size = 0;
  while (size < room.size() && !stop_) {
    // Taking a large piece opens the window, and what the peer was holding back often comes at once.
    constexpr std::size_t kLargePiece = std::size_t{16} << 10;
    const std::size_t piece =
        tls_ ? tls_->stream.read_some(room + size, stop_) : socket_.read_some(room + size, stop_);
    size += piece;
    if (!tls_ && piece < kLargePiece) break;
  }
  // Few senders end TLS properly, and a line or request that was cut is noticed anyway.
  if (stop_ == asio::ssl::error::stream_truncated) stop_ = asio::error::eof;
  error = size == 0 ? stop_ : ErrorCode();
  return size;
}

void PeerStream::await_input(Time deadline, Done done) {
  if ((tls_ || stop_) && stop_ != asio::error::would_block)
    return asio::post(socket_.get_executor(),
                      [self = shared_from_this(), done = std::move(done)] { done({}); });
  socket_.async_wait(Socket::wait_read, begin(Operation::waiting, deadline, std::move(done)));
}

void PeerStream::write(std::string_view bytes, Time deadline, Done done) {
  auto handler = begin(Operation::transferring, deadline, std::move(done));
  if (tls_) return asio::async_write(tls_->stream, asio::buffer(bytes), std::move(handler));
  asio::async_write(socket_, asio::buffer(bytes), std::move(handler));
}

void PeerStream::end_output() {
  ErrorCode ignored;
  // NOLINTNEXTLINE(bugprone-unused-return-value): the peer may be gone already.
  if (tls_) tls_->stream.shutdown(ignored);
  tls_.reset();
  ::shutdown(socket_.native_handle(), SHUT_WR);
}

std::size_t PeerStream::unread_bytes() {
  end_rest();
  ErrorCode ignored;
  return socket_.available(ignored);
}

}  // namespace weir
