#include "io/address.h"

#include <charconv>

#include "io/endpoint.h"

namespace weir {

std::optional<Address> parse_address(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  std::string_view host = colon == std::string_view::npos ? "localhost" : text.substr(0, colon);
  const std::string_view port = text.substr(colon + 1);
  if (host == "localhost") host = "127.0.0.1";
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  } else if (host.contains(':')) {
    return std::nullopt;  // In ::1:80, the 80 could be part of the address.
  }

  Address address;
  const auto [end, error] = std::from_chars(port.data(), port.data() + port.size(), address.port);
  const std::optional<IpAddress> ip = parse_ip_address(host);
  if (!ip || error != std::errc() || end != port.data() + port.size()) return std::nullopt;
  address.ip = *ip;
  return address;
}

std::string to_string(const Address& address) {
  const std::string host = to_asio(address).to_string();
  return (address.is_v4() ? host : "[" + host + "]") + ":" + std::to_string(address.port);
}

asio::ip::address to_asio(const Address& address) {
  if (address.is_v4()) return asio::ip::address_v4(static_cast<std::uint32_t>(address.ip));
  asio::ip::address_v6::bytes_type bytes;
  for (std::size_t i = 0; i < bytes.size(); ++i)
    bytes[i] = static_cast<unsigned char>(address.ip >> (120 - 8 * i));
  return asio::ip::address_v6(bytes);
}

IpAddress from_asio(const asio::ip::address& address) {
  if (address.is_v4()) return IpAddress{0xffff} << 32 | address.to_v4().to_uint();
  IpAddress ip = 0;
  for (const unsigned char byte : address.to_v6().to_bytes()) ip = ip << 8 | byte;
  return ip;
}

}  // namespace weir
