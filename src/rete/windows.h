#pragma once

#include <memory>
#include <vector>

#include "rete/item.h"
#include "rete/timers.h"

namespace weir {

struct Partition;

/// Keeps events in their stores for as long as some condition can still see them.
class Windows {
 public:
  explicit Windows(Partition& partition);

  void remember(StoreId id, const Item& item, Age age);
  /// Drops all the events of the item's key.
  void forget(StoreId id, const Item& item);
  /// Drops a key's events up to this age. State rules hear of it only if none is left.
  void trim(StoreId id, const Value* key, std::uint64_t age);

  MemoryAccess access(StoreId id);
  void take_over(StoreId id, Windows& from, StoreId from_id);

 private:
  void remember(StoreId id, const Value* columns, KeyHash hash, Time time, Age age);

  Partition& partition_;
  std::vector<std::unique_ptr<Timeline>> timelines_;  ///< By store.
};

}  // namespace weir
