#include "rete/lookahead.h"

#include "rete/partition.h"

namespace weir {
namespace {

/// Whether a node looks up the one value that its matches are routed by, whose hash the item has.
bool is_joined_on_route(const Node& node) {
  return node.probe.keys.size() == 1 && node.clause->facts.kind == Placement::Kind::keyed;
}

bool is_keyed_by_route(const Layout& layout) {
  return layout.key_width == 1 && layout.route_column == 0 && layout.placement.kind == Placement::Kind::keyed;
}

/// Whether two ports take the same events under the same key, so that the first one's fetches serve both.
bool takes_same_items(const Network& network, const Port& first, const Port& second) {
  const auto are_same = [](const ExprPtr& left, const ExprPtr& right) {
    return left && right && signature(*left) == signature(*right);
  };
  return first.type == second.type && std::ranges::equal(first.filter, second.filter, are_same) &&
         are_same(network.layouts[first.layout].placement.key, network.layouts[second.layout].placement.key);
}

/// The trails of one port.
class TrailFinder {
 public:
  /// `early` has, by store, the port through which events enter it before their triggers.
  TrailFinder(Partition& partition, const Port& port, std::span<const Port* const> early) : p_(partition) {
    switch (port.kind) {
      case Port::Kind::remember_early:
      case Port::Kind::remember:
      case Port::Kind::forget:
        add_store(port.target);
        break;
      case Port::Kind::write:
        add_table(port.target);
        break;
      case Port::Kind::feed:
        add(p_.waits.memory(port.target).trail(LeftMemory::Side::facts));
        break;
      case Port::Kind::until:
        add(p_.waits.memory(port.target).trail(LeftMemory::Side::boundary));
        break;
      case Port::Kind::tally:
        add(p_.tallies.trail(port.target));
        break;
      case Port::Kind::trigger:
        add_first_join(port, early);
    }
  }

  std::vector<Trail> trails;

 private:
  /// More misses than these cannot be under way at once.
  bool is_full() const { return trails.size() >= 8; }

  bool add(Trail trail) {
    if (is_full() || std::ranges::contains(trails, trail.index, &Trail::index)) return false;
    trails.push_back(std::move(trail));
    return true;
  }

  void add_store(StoreId id) {
    Store& store = *p_.stores[id];
    add(store.trail());
    if (!store.spec().statistics.empty()) add(store.summary_trail());
  }

  void add_first_join(const Port& trigger, std::span<const Port* const> early) {
    for (const Node* node = &p_.network.nodes[trigger.target]; !node->children.empty();) {
      node = node->children.front();
      if (!is_joined_on_route(*node)) continue;
      if (node->probe.store == kNoId) {
        add(p_.waits.memory(node->id).trail(LeftMemory::Side::facts));
      } else if (const Port* const inlet = early[node->probe.store];
                 inlet == nullptr || !takes_same_items(p_.network, *inlet, trigger)) {
        add_store(node->probe.store);
      }
      return;
    }
  }

  void add_table(TableId id) {
    const TableSpec& table = p_.network.tables[id];
    const StoreSpec& primary = p_.network.stores[table.primary];
    if (!add(p_.entities.trail(id)) || !is_keyed_by_route(p_.network.layouts[primary.layout])) return;
    for (const NodeId node : primary.successors) add_tokens(p_.network.nodes[node]);
    for (const StoreId store : table.secondary.targets) {
      for (const NodeId node : p_.network.stores[store].successors) add_tokens(p_.network.nodes[node]);
    }
  }

  /// What tokens touch at a node of a state rule, and below it.
  void add_tokens(const Node& node) {
    if (is_full()) return;
    if (is_joined_on_route(node) && !node.probe.spread) {
      add(p_.tokens.trail(node.id));
      add_store(node.probe.store);
    }
    for (const Node* child : node.children) add_tokens(*child);
    if (!node.terminal || !node.terminal->rule->is_definition()) return;
    for (const CompiledAction& action : node.terminal->then) {
      const StoreSpec& primary = p_.network.stores[p_.network.tables[action.table].primary];
      if (is_keyed_by_route(p_.network.layouts[primary.layout]) && add(p_.derivations.trail(action.table)))
        add_table(action.table);
    }
  }

  Partition& p_;
};

}  // namespace

Lookahead::Lookahead(Partition& partition) {
  std::vector<const Port*> early(partition.stores.size());
  for (const Port& port : partition.network.ports) {
    if (port.kind == Port::Kind::remember_early) early[port.target] = &port;
  }
  for (const Port& port : partition.network.ports) {
    PortTrails& entry = ports_.emplace_back();
    if (port.stage != partition.options.stage) continue;
    entry.trails = TrailFinder(partition, port, early).trails;
    entry.gives_row = port.kind == Port::Kind::remember_early || port.kind == Port::Kind::remember;
    follows_ |= std::ranges::any_of(entry.trails, [](const Trail& trail) { return bool(trail.follow); });
  }
}

template <unsigned Step>
[[gnu::always_inline]] inline void Lookahead::take_step(std::span<const Work> work,
                                                        std::size_t position) const {
  const std::size_t first = position + kFarthest - Step * kGroup;
  if (first >= work.size()) return;  // Also if it has wrapped, before the first item.
  for (const Work& coming : work.subspan(first, std::min(kGroup, work.size() - first))) {
    const Item& item = *coming.item;
    if (Step == 0) prefetch(item.columns);
    const PortTrails& port = ports_[item.port];
    for (const Trail& trail : port.trails)
      trail.fetch<Step>(item.hash, port.gives_row ? item.columns : nullptr);
  }
}

void Lookahead::fetch_group(std::span<const Work> work, std::size_t position) const {
  take_step<0>(work, position);
  take_step<1>(work, position);
  if (!follows_) return;
  take_step<2>(work, position);
  take_step<3>(work, position);
}

}  // namespace weir
