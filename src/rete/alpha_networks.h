#pragma once

#include <vector>

#include "compiler/network.h"
#include "rete/alpha_network.h"

namespace weir {

/// The alpha networks of a rule set. Immutable and shared.
struct AlphaNetworks {
  explicit AlphaNetworks(const Network& network);

  AlphaNetwork input;
  std::vector<AlphaNetwork> inserted;  ///< By type.
  std::vector<AlphaNetwork> tables;
};

}  // namespace weir
