#pragma once

#include <vector>

#include "io/address.h"

namespace weir {

class Settings;

/// Where to listen, and to whom.
struct ListenOptions {
  Address address;
  std::vector<NetworkSet> allow;  ///< Empty only on loopback.

  bool admits(const Address& peer) const;
};

/// Reads `listen` and `allow`, and refuses an address beyond loopback that has no `allow`.
ListenOptions read_listen_options(const Settings& settings);

}  // namespace weir
