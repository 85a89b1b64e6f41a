#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "io/endpoint.h"
#include "weir/time.h"

namespace weir {

struct TlsServer;

/// An accepted connection, plain or TLS. It has no buffer of its own for plain input, so that all connections
/// can share one. One operation at a time; each keeps it alive, and ends with `timed_out` at its deadline,
/// which is a `steady_time` or kNever.
class PeerStream : public std::enable_shared_from_this<PeerStream> {
 public:
  using Socket = asio::ip::tcp::socket;
  using Done = std::function<void(const ErrorCode&)>;

  /// `on_close` is called when it is destroyed.
  PeerStream(Socket socket, const Address& peer, std::function<void()> on_close);
  ~PeerStream();

  const Address& peer() const { return peer_; }

  /// Starts TLS.
  void handshake(TlsServer& server, Time deadline, Done done);
  /// Takes what has arrived. If that is nothing, the error is `would_block`, `eof` or a failure.
  std::size_t read_now(std::span<char> buffer, ErrorCode& error);
  /// For a pause that ends in `read_now`. Asio would otherwise wake its thread for each packet that arrives.
  void rest();
  /// Calls `done` when `read_now` is worth trying.
  void await_input(Time deadline, Done done);
  /// `bytes` must last until `done`.
  void write(std::string_view bytes, Time deadline, Done done);
  /// Tells the peer that no more will be written. What is read after this is no longer decrypted.
  void end_output();

  /// Brings the deadline of the present operation forward.
  void hurry(Time deadline);
  /// How many bytes the kernel holds.
  std::size_t unread_bytes();

 private:
  struct Tls;
  enum class Operation : std::uint8_t { none, waiting, transferring };

  auto begin(Operation operation, Time deadline, Done done);
  void watch(Time deadline);
  void end_rest();

  Socket socket_;
  int resting_descriptor_ = -1;  ///< Taken out of `socket_`.
  Address peer_;
  std::function<void()> on_close_;
  std::unique_ptr<Tls> tls_;
  /// How the last read stopped. Unless with `would_block`, TLS may have input that the socket knows nothing
  /// of.
  ErrorCode stop_;
  asio::steady_timer timer_;
  Operation operation_ = Operation::none;
  Time deadline_ = kNever;
  bool timed_out_ = false;
};

}  // namespace weir
