#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/value.h"

namespace weir {

/// An IPv6 address. An IPv4 address is its mapped form, ::ffff:a.b.c.d.
using IpAddress = unsigned __int128;

struct IpRange {
  IpAddress first = 0;
  IpAddress last = 0;
};

std::optional<IpAddress> parse_ip_address(std::string_view text);

/// Whether one network or address holds an address. Nothing if it is neither.
std::optional<bool> network_contains(std::string_view network, std::string_view address);

/// The second argument of `inCidr`. Get it from `Constant::prepared`. An IPv6 network that is
/// wider than the mapped block, such as ::/0, holds no IPv4 address.
class NetworkSet {
 public:
  /// One network or address, or a list of them. Throws std::invalid_argument with a message for the user.
  explicit NetworkSet(const Value& networks);

  bool contains(IpAddress address) const;
  /// False for text that is no address.
  bool matches(std::string_view text) const;
  /// Exactly the addresses that it contains, ascending and disjoint.
  std::span<const IpRange> ranges() const { return ranges_; }

 private:
  std::vector<IpRange> ranges_;
  /// IPv4 is cut into about as many equal slices as there are ranges. For each, and for the end, the first
  /// range that does not end before it. A search of all of a long list would miss the cache at every step.
  std::vector<std::uint32_t> slices_;
  unsigned slice_bits_ = 0;
};

}  // namespace weir
