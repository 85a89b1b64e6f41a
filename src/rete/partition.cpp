#include "rete/partition.h"

namespace weir {
namespace {

std::vector<std::unique_ptr<Store>> make_stores(const Network& network, std::uint32_t stage) {
  std::vector<std::unique_ptr<Store>> stores;
  for (const StoreSpec& spec : network.stores) {
    auto& store = stores.emplace_back();
    if (spec.stage != stage) continue;
    store =
        std::make_unique<Store>(spec, network.layouts[spec.layout], Entities::extension_bytes(network, spec));
  }
  return stores;
}

}  // namespace

Partition::Partition(const Network& compiled, const AlphaNetworks& alpha_networks,
                     const ShardOptions& shard_options)
    : network(compiled),
      alpha(alpha_networks),
      options(shard_options),
      rule_counters(network.rules.rules.size()),
      node_counters(network.nodes.size()),
      registers(network.registers),
      ages(network.ages),
      context{.registers = registers.data(), .arena = &scratch},
      chronicle(options.stage, options.seat.workers > 1),
      stores(make_stores(network, options.stage)),
      windows(*this),
      entities(*this),
      walker(*this),
      waits(*this),
      tallies(*this),
      agenda(*this),
      actions(*this),
      matches(*this),
      derivations(*this),
      tokens(*this) {}

Partition::~Partition() = default;

}  // namespace weir
