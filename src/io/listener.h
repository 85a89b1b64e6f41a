#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>

#include <functional>
#include <list>
#include <string>

#include "io/listen_options.h"
#include "io/log.h"
#include "io/peer_filter.h"
#include "io/peer_stream.h"
#include "io/samples.h"

namespace weir {

/// Accepts TCP connections from the peers that are allowed, and starts TLS if it is asked for. Those for
/// which there is no room, or no file descriptor, wait in the kernel's queue and lose nothing. Destroy it
/// only once `io` has stopped.
class Listener {
 public:
  using Accept = std::function<void(std::shared_ptr<PeerStream>)>;

  /// Throws std::runtime_error if it cannot listen.
  Listener(asio::io_context& io, ListenerOptions options, Accept accept);

  /// With the port that the system chose, if 0 was asked for.
  Address address() const { return address_of(acceptor_.local_endpoint()); }
  /// Accepts the connections that are already waiting, then closes.
  void stop();
  /// Whether it has stopped, and every connection has ended.
  bool is_drained() const { return !acceptor_.is_open() && *open_ == 0; }

  /// For any thread.
  void sample(const SampleWriter& writer) const;

 private:
  void wait();
  void accept_waiting();
  bool has_waiting();
  void retry_later(const std::string& cause);
  void admit(PeerStream::Socket socket, const Address& peer);
  void shake_hands(const std::shared_ptr<PeerStream>& stream);

  ListenerOptions options_;
  Accept accept_;
  asio::ip::tcp::acceptor acceptor_;
  asio::steady_timer retry_;
  std::list<std::shared_ptr<PeerStream>> handshakes_;
  bool stopping_ = false;
  int accepted_while_stopping_ = 0;
  /// Connections may outlive this inside a stopped io_context.
  std::shared_ptr<Count> open_ = std::make_shared<Count>(0);
  PeerFilter filter_{options_.name, options_.listen.allow};
  Count delays_{0};
  Count failed_handshakes_{0};
  LimitedLog delay_log_;
  LimitedLog handshake_log_;
};

}  // namespace weir
