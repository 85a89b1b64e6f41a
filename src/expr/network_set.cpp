#include "expr/network_set.h"

#include <arpa/inet.h>

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "core/number.h"
#include "expr/expr.h"

namespace weir {
namespace {

constexpr IpRange kIpv4{IpAddress{0xffff} << 32, IpAddress{0xffff} << 32 | 0xffffffff};

/// Four numbers with no leading zeros, which some programs read as octal.
/// Not inet_pton, as this runs for each event and that needs a terminated copy.
std::optional<IpAddress> parse_ipv4(std::string_view text) {
  std::uint32_t address = 0;
  std::size_t at = 0;
  for (int part = 0; part < 4; ++part) {
    if (part > 0) {
      if (at == text.size() || text[at] != '.') return std::nullopt;
      ++at;
    }
    const std::size_t start = at;
    unsigned number = 0;
    for (; at < text.size() && at < start + 3 && text[at] >= '0' && text[at] <= '9'; ++at)
      number = number * 10 + (text[at] - '0');
    if (at == start || number > 255 || (text[start] == '0' && at > start + 1)) return std::nullopt;
    address = address << 8 | number;
  }
  return at == text.size() ? std::optional(kIpv4.first | address) : std::nullopt;
}

std::optional<IpAddress> parse_ipv6(std::string_view text) {
  text = text.substr(0, text.find('%'));
  std::array<char, INET6_ADDRSTRLEN> terminated{};
  std::array<unsigned char, 16> bytes{};
  if (text.size() >= terminated.size() || text.contains('\0')) return std::nullopt;
  text.copy(terminated.data(), text.size());
  if (inet_pton(AF_INET6, terminated.data(), bytes.data()) != 1) return std::nullopt;
  IpAddress address = 0;
  for (const unsigned char byte : bytes) address = address << 8 | byte;
  return address;
}

std::optional<IpRange> parse_network(std::string_view text) {
  const std::size_t slash = text.find('/');
  const std::optional<IpAddress> address = parse_ip_address(text.substr(0, slash));
  if (!address) return std::nullopt;
  if (slash == std::string_view::npos) return IpRange{*address, *address};
  const unsigned width = text.contains(':') ? 128 : 32;
  unsigned length = 0;
  if (!parse_fully(text.substr(slash + 1), length) || length > width) return std::nullopt;
  const IpAddress hosts = length == width ? 0 : ~IpAddress{0} >> (128 - width + length);
  return IpRange{*address & ~hosts, *address | hosts};
}

bool covers(const IpRange& range, IpAddress address) {
  return address >= range.first && address <= range.last;
}
bool surrounds_ipv4(const IpRange& range) { return range.first < kIpv4.first && range.last >= kIpv4.last; }

}  // namespace

std::optional<IpAddress> parse_ip_address(std::string_view text) {
  return parse_ipv4(text).or_else([&] { return parse_ipv6(text); });
}

std::optional<bool> network_contains(std::string_view network, std::string_view address) {
  const std::optional<IpRange> range = parse_network(network);
  if (!range) return std::nullopt;
  const std::optional<IpAddress> parsed = parse_ip_address(address);
  return parsed && covers(*range, *parsed) && !(surrounds_ipv4(*range) && covers(kIpv4, *parsed));
}

NetworkSet::NetworkSet(const Value& networks) {
  std::vector<IpRange> listed;
  for (const Value& network : one_or_many(networks)) {
    const std::optional<IpRange> range = parse_network(require_text(network, "a network"));
    if (!range) {
      throw std::invalid_argument(
          to_literal(network) +
          " is not a network; write one such as 10.0.0.0/8 or 2001:db8::/32, or a single address");
    }
    listed.push_back({range->first, surrounds_ipv4(*range) ? kIpv4.first - 1 : range->last});
    if (surrounds_ipv4(*range) && range->last > kIpv4.last) listed.push_back({kIpv4.last + 1, range->last});
  }
  std::ranges::sort(listed, {}, &IpRange::first);
  for (const IpRange& range : listed) {
    if (ranges_.empty() || range.first > ranges_.back().last) ranges_.push_back(range);
    ranges_.back().last = std::max(ranges_.back().last, range.last);
  }

  slice_bits_ = std::countl_zero(static_cast<std::uint32_t>(ranges_.size()));
  std::uint32_t next = 0;
  for (IpAddress start = kIpv4.first; start <= kIpv4.last + 1; start += IpAddress{1} << slice_bits_) {
    while (next < ranges_.size() && ranges_[next].last < start) ++next;
    slices_.push_back(next);
  }
}

bool NetworkSet::contains(IpAddress address) const {
  std::span<const IpRange> near = ranges_;
  if (covers(kIpv4, address)) {
    const std::size_t slice = static_cast<std::size_t>(address - kIpv4.first) >> slice_bits_;
    near = near.first(std::min<std::size_t>(slices_[slice + 1] + 1, near.size())).subspan(slices_[slice]);
  }
  const auto found = std::ranges::lower_bound(near, address, {}, &IpRange::last);
  return found != near.end() && address >= found->first;
}

bool NetworkSet::matches(std::string_view text) const {
  const std::optional<IpAddress> address = parse_ip_address(text);
  return address && contains(*address);
}

}  // namespace weir
