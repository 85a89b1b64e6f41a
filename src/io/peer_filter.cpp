#include "io/peer_filter.h"

#include <fmt/core.h>

#include <algorithm>

namespace weir {

bool PeerFilter::check(const Address& peer) {
  if (std::ranges::any_of(allow_, [&](const NetworkSet& network) { return network.contains(peer.ip); }))
    return true;
  ++refused_;
  log_.warn([&] { return fmt::format("{} refused {}, which is not in 'allow'", name_, to_string(peer)); });
  return false;
}

void PeerFilter::sample(const SampleWriter& writer) const {
  writer.counter("weir_refused_total", refused_,
                 "Connections and datagrams from peers that are not allowed.");
}

}  // namespace weir
