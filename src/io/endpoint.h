#pragma once

#include <boost/asio/ip/address.hpp>
#include <boost/asio/ip/v6_only.hpp>

#include <stdexcept>

#include "io/address.h"

// Between our addresses and Asio's.

namespace weir {

namespace asio = boost::asio;
using ErrorCode = boost::system::error_code;

asio::ip::address to_asio(const Address& address);
IpAddress from_asio(const asio::ip::address& address);

template <typename Endpoint>
Address address_of(const Endpoint& endpoint) {
  return {from_asio(endpoint.address()), endpoint.port()};
}

/// Opens and binds a socket or an acceptor, which never blocks. On [::] it takes IPv4 too.
/// Throws std::runtime_error with a message for the user.
template <typename Socket, typename... Options>
void bind_socket(Socket& socket, const Address& address, const Options&... options) {
  try {
    const typename Socket::endpoint_type endpoint(to_asio(address), address.port);
    socket.open(endpoint.protocol());
    if (!address.is_v4()) socket.set_option(asio::ip::v6_only(false));
    (socket.set_option(options), ...);
    socket.non_blocking(true);
    socket.bind(endpoint);
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error("cannot listen on " + to_string(address) + ": " + error.code().message());
  }
}

}  // namespace weir
