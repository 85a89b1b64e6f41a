#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "expr/network_set.h"

namespace weir {

/// One end of a socket.
struct Address {
  IpAddress ip = 0;
  std::uint16_t port = 0;

  bool is_v4() const { return ip >> 32 == 0xffff; }
  bool is_loopback() const { return ip == 1 || ip >> 24 == 0xffff7f; }
  bool operator==(const Address&) const = default;
};

/// What `parse_address` reads, for messages.
inline constexpr std::string_view kAddressForms = "an address such as 127.0.0.1:5140, [::1]:5140 or 5140";

/// A port alone, and `localhost`, mean 127.0.0.1. No other name is looked up.
std::optional<Address> parse_address(std::string_view text);
std::string to_string(const Address& address);

}  // namespace weir
