#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "compiler/network.h"
#include "core/search_near.h"
#include "rete/alpha_networks.h"
#include "rete/index.h"
#include "rete/keys.h"

namespace weir {

/// A fact on its way to one port of one shard, cut down to the columns that are read there.
struct Item {
  static constexpr std::uint16_t kEveryWorker = 0xffff;

  const Value* columns = nullptr;
  Time time = kNoTime;  ///< Its object's own, if it has one.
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

/// The items of a chunk that are for one worker, in the order of their objects. They lie apart from other
/// workers', so that no more cache lines pass between cores than must.
struct Lane {
  std::vector<Item> items;
  Arena arena;

  /// Those of the objects from `begin` up to `end`.
  std::span<const Item> of_objects(std::uint32_t begin, std::uint32_t end) const {
    if (items.empty() || (begin <= items.front().object && items.back().object < end)) return items;
    const std::size_t guess = std::min(items.size() * begin / (items.back().object + 1), items.size());
    const Item* const first = items.data() + partition_point_near<Item>(items, guess, [&](const Item& item) {
                                return item.object < begin;
                              });
    return {first, std::find_if(first, items.data() + items.size(),
                                [&](const Item& item) { return item.object >= end; })};
  }
};

/// Where a row goes.
struct Route {
  KeyHash hash = 0;
  std::uint16_t worker = 0;
};

inline std::uint16_t owner_of(std::uint64_t key_hash, std::uint32_t workers) {
  return static_cast<std::uint16_t>(((key_hash >> 32) * workers) >> 32);
}

[[gnu::always_inline]] inline Route route_of(const Layout& layout, const Value* columns, Seat seat) {
  const std::uint64_t key_hash = hash_key(columns, layout.key_width);
  Route route{static_cast<KeyHash>(key_hash), static_cast<std::uint16_t>(seat.worker)};
  if (layout.placement.kind == Placement::Kind::keyed) {
    const bool by_whole_key = layout.key_width == 1 && layout.route_column == 0;
    const std::uint64_t route_hash = by_whole_key ? key_hash : hash(columns[layout.route_column]);
    route.worker = owner_of(route_hash, seat.workers);
    if (layout.hashes_route) route.hash = static_cast<KeyHash>(route_hash);
  } else if (layout.placement.kind == Placement::Kind::copied) {
    route.worker = Item::kEveryWorker;
  } else if (layout.placement.kind == Placement::Kind::one) {
    route.worker = static_cast<std::uint16_t>(layout.placement.home % seat.workers);
  }
  return route;
}

/// Takes a layout's columns from `context.fact`, and calls `visit` with each row that they make and its
/// route. The row is valid during the call.
template <class Visit>
[[gnu::always_inline]] inline void project(const Layout& layout, Context& context, Seat seat, Visit visit) {
  Value* const columns = evaluate_all(layout.columns, context);
  if (has_null(columns, layout.key_width)) return;
  const std::span<const Value> row(columns, layout.columns.size());
  const std::span<const Value> firsts = layout.spread ? distinct_elements(columns[0], context) : row.first(0);
  for (std::size_t i = 0; i < (layout.spread ? firsts.size() : 1); ++i) {
    if (layout.spread) columns[0] = firsts[i];
    visit(row, route_of(layout, columns, seat));
  }
}

/// A deep copy of a row. With `shares_input`, the text of a whole input object stays where it is.
inline const Value* copy_row(std::span<const Value> row, Arena& arena, bool shares_input) {
  auto* const columns = arena.allocate<Value>(row.size());
  for (Value* next = columns; const Value& value : row) {
    *next++ =
        !value.borrows() || (shares_input && value.kind() == Value::Kind::json) ? value : copy(value, arena);
  }
  return columns;
}

}  // namespace weir
