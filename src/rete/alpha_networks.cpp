#include "rete/alpha_networks.h"

namespace weir {
namespace {

AlphaNetwork over_slots(const Network& network, const Inlet& inlet, std::size_t types = 0) {
  return {inlet.filters, [&](const Reference& reference) { return network.locate_slot(reference); }, types};
}

}  // namespace

AlphaNetworks::AlphaNetworks(const Network& network)
    : input(over_slots(network, network.input, network.rules.types.size())) {
  for (const Inlet& inlet : network.inserted) inserted.push_back(over_slots(network, inlet));
  for (TableId table = 0; table < network.tables.size(); ++table) {
    tables.emplace_back(network.tables[table].secondary.filters,
                        [&](const Reference& reference) { return network.locate_column(table, reference); });
  }
}

}  // namespace weir
