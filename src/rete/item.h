#pragma once

#include <cstdint>
#include <vector>

#include "compiler/network.h"
#include "rete/alpha_network.h"
#include "rete/index.h"
#include "rete/keys.h"

namespace weir {

/// A fact on its way to one port of one shard, cut down to the columns that are read there.
struct Item {
  static constexpr std::uint16_t kEveryWorker = 0xffff;

  const Value* columns = nullptr;
  PortId port = 0;
  KeyHash hash = 0;          ///< Of its key; with no key, of the value that it was routed by.
  std::uint32_t object = 0;  ///< Its object's index in the chunk.
  std::uint16_t worker = 0;
  std::uint16_t stage = 0;

  bool is_for(std::uint32_t shard_stage, std::uint32_t shard_worker) const {
    return (stage == shard_stage) & ((worker == shard_worker) | (worker == kEveryWorker));
  }
};

/// One worker among several.
struct Seat {
  std::uint32_t worker = 0;
  std::uint32_t workers = 1;
};

/// Takes a layout's columns from `context.fact` into `arena`, and calls `visit` with an item for each row
/// that they make. The values themselves are not copied.
template <class Visit>
void project(const Layout& layout, Context& context, Arena& arena, Seat seat, Visit visit) {
  const std::size_t count = layout.columns.size();
  const auto route = [&](Value* columns) {
    std::uint64_t key_hash = hash_key(columns, layout.key_width);
    Item item{.columns = columns, .worker = static_cast<std::uint16_t>(seat.worker)};
    if (layout.placement.kind == Placement::Kind::keyed) {
      const bool by_whole_key = layout.key_width == 1 && layout.route_column == 0;
      const std::uint64_t route_hash = by_whole_key ? key_hash : hash(columns[layout.route_column]);
      item.worker = static_cast<std::uint16_t>(((route_hash >> 32) * seat.workers) >> 32);
      if (layout.key_width == 0) key_hash = layout.hashes_route ? route_hash : 0;
    } else if (layout.placement.kind == Placement::Kind::copied) {
      item.worker = Item::kEveryWorker;
    } else if (layout.placement.kind == Placement::Kind::one) {
      item.worker = static_cast<std::uint16_t>(layout.placement.home % seat.workers);
    }
    item.hash = static_cast<KeyHash>(key_hash);
    visit(item, columns);
  };

  auto* const columns = arena.allocate<Value>(count);
  for (std::size_t i = 0; i < count; ++i) columns[i] = layout.columns[i](context);
  if (has_null(columns, layout.key_width)) return;
  if (!layout.spread) [[likely]]
    return route(columns);
  for (const Value& element : distinct_elements(columns[0], context)) {
    auto* const row = arena.allocate<Value>(count);
    std::copy_n(columns, count, row);
    row[0] = element;
    route(row);
  }
}

/// Adds the items of `context.fact` for one port. They live as long as `arena`; so must the text of a whole
/// input object, which is not copied.
inline void route_to_port(const Network& network, PortId id, Context& context, Arena& arena, Seat seat,
                          std::uint32_t object, std::vector<Item>& items) {
  const Port& port = network.ports[id];
  const Layout& layout = network.layouts[port.layout];
  project(layout, context, arena, seat, [&](Item item, Value* columns) {
    for (Value& value : std::span(columns, layout.columns.size())) {
      if (value.borrows() && (object == kNoId || value.kind() != Value::Kind::json))
        value = copy(value, arena);
    }
    item.port = id;
    item.object = object;
    item.stage = static_cast<std::uint16_t>(port.stage);
    items.push_back(item);
  });
}

/// The alpha networks of a rule set. Immutable and shared.
struct AlphaNetworks {
  explicit AlphaNetworks(const Network& network);

  AlphaNetwork input;
  std::vector<AlphaNetwork> inserted;  ///< By type.
  std::vector<AlphaNetwork> tables;
};

}  // namespace weir
