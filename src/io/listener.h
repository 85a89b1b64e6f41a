#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>

#include <functional>
#include <string>

#include "io/endpoint.h"
#include "io/listen_options.h"
#include "io/log.h"
#include "io/samples.h"

namespace weir {

/// Accepts TCP connections from the peers that are allowed. Those for which there is no room, or no file
/// descriptor, wait in the kernel's queue and lose nothing. Destroy it only once `io` has stopped.
class Listener {
 public:
  using Socket = asio::ip::tcp::socket;

  struct Owner {
    std::string name;  ///< For the log, such as "source 'apps'".
    std::function<bool()> has_room;
    std::function<void(Socket, const Address& peer)> accept;
  };

  /// Throws std::runtime_error if it cannot listen.
  Listener(asio::io_context& io, ListenOptions options, Owner owner);

  /// With the port that the system chose, if 0 was asked for.
  Address address() const { return address_of(acceptor_.local_endpoint()); }
  /// Accepts the connections that are already waiting, then closes.
  void stop();
  bool is_open() const { return acceptor_.is_open(); }

  /// Connections from peers that are not allowed.
  const Count& refused() const { return refused_; }
  /// Times that a connection had to wait.
  const Count& delays() const { return delays_; }

 private:
  void wait();
  void accept_waiting();
  bool has_waiting();
  void retry_later(const std::string& cause);

  ListenOptions options_;
  Owner owner_;
  asio::ip::tcp::acceptor acceptor_;
  asio::steady_timer retry_;
  bool stopping_ = false;
  int accepted_while_stopping_ = 0;
  Count refused_{0};
  Count delays_{0};
  LimitedLog refusal_log_;
  LimitedLog delay_log_;
};

}  // namespace weir
