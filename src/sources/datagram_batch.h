#pragma once

#include <boost/asio/ip/udp.hpp>
#include <sys/socket.h>

#include <array>
#include <memory>
#include <string_view>

#include "io/endpoint.h"

namespace weir {

/// Datagrams taken from a socket in one system call, which Asio cannot do.
class DatagramBatch {
 public:
  static constexpr std::size_t kCapacity = 64;

  explicit DatagramBatch(std::size_t max_datagram_bytes)
      : storage_(std::make_unique_for_overwrite<char[]>(kCapacity * max_datagram_bytes)) {
    for (std::size_t i = 0; i < kCapacity; ++i) {
      buffers_[i] = {&storage_[i * max_datagram_bytes], max_datagram_bytes};
      headers_[i].msg_hdr = {.msg_name = peers_[i].data(), .msg_iov = &buffers_[i], .msg_iovlen = 1};
    }
  }
  DatagramBatch(const DatagramBatch&) = delete;
  DatagramBatch& operator=(const DatagramBatch&) = delete;

  /// Takes those that are waiting in place of the last ones, and gives their number.
  std::size_t receive(asio::ip::udp::socket& socket) {
    for (mmsghdr& header : headers_) header.msg_hdr.msg_namelen = peers_[0].capacity();
    const int count = ::recvmmsg(socket.native_handle(), headers_.data(), kCapacity, MSG_DONTWAIT, nullptr);
    return count > 0 ? count : 0;
  }

  Address peer(std::size_t i) const { return address_of(peers_[i]); }
  std::string_view text(std::size_t i) const {
    return {static_cast<const char*>(buffers_[i].iov_base), headers_[i].msg_len};
  }
  bool is_truncated(std::size_t i) const { return (headers_[i].msg_hdr.msg_flags & MSG_TRUNC) != 0; }

 private:
  std::unique_ptr<char[]> storage_;
  std::array<asio::ip::udp::endpoint, kCapacity> peers_;
  std::array<iovec, kCapacity> buffers_{};
  std::array<mmsghdr, kCapacity> headers_{};
};

}  // namespace weir
