#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "io/address.h"
#include "weir/time.h"

namespace weir {

class Settings;
struct TlsServer;

/// Where to listen, and to whom.
struct ListenOptions {
  Address address;
  std::vector<NetworkSet> allow;   ///< Empty to admit all.
  std::shared_ptr<TlsServer> tls;  ///< Null for none.
};

/// How much longer a handshake, a request or a reply may take once its listener is stopping.
inline constexpr Duration kStoppingPatience = 2 * kSecond;

/// For a listener that takes connections.
struct ListenerOptions {
  std::string name;  ///< For the log, such as "source 'apps'".
  ListenOptions listen;
  std::size_t max_connections = 0;
  /// How many more connections this and other listeners of its thread may hold between them.
  std::shared_ptr<std::size_t> spare_descriptors = std::make_shared<std::size_t>(SIZE_MAX);
};

/// Reads `listen`, `allow` and `tls`. Refuses an address beyond loopback that has no `allow`, `token` or
/// client certificates; `other_guards` ends that message with those that this listener offers besides
/// `allow`.
ListenOptions read_listen_options(const Settings& settings, std::string_view other_guards = {});

}  // namespace weir
