#pragma once

#include <memory>
#include <vector>

#include "rete/item.h"
#include "rete/memory_access.h"
#include "rete/store.h"

namespace weir {

struct Partition;

/// The entities of a shard, in their tables and secondary stores.
class Entities {
 public:
  explicit Entities(Partition& partition);
  ~Entities();
  static std::size_t extension_bytes(const Network& network, const StoreSpec& store);

  /// An object of the input writes or deletes its key, unless that is out of date.
  void take(TableId id, const Item& item, Time own_time, Age age);

  Trail trail(TableId id) const;

  /// The primary row, or null.
  const Row* find(TableId id, const Value* key);
  /// For rules. `columns` are those of a primary row, as RowPool::overwrite takes them.
  void write(TableId id, const Value* columns, Time own_time, Age age);
  void remove(TableId id, const Value* key);

  /// The content of a type is about to be written again, by objects after this root.
  void mark(TypeId type, std::uint64_t last_root);
  /// Removes those of its entities that have not been written since then.
  void prune(TypeId type);

  MemoryAccess access(TableId id);
  MemoryAccess access_deletions(TableId id);
  /// The deletions too.
  void take_over(TableId id, Entities& from, TableId from_id);
  /// Puts restored entities in their secondary stores.
  void index_restored();

 private:
  struct Table;

  void write(Table& table, Row* old, const Value* columns, KeyHash hash, Time own_time, Age age);
  Row& put(Table& table, Row* old, const Value* columns, KeyHash hash, Time own_time, Age age);
  void refuse(Table& table, const Value* columns, KeyHash hash, Age age);
  void remove(Table& table, Row* old, const Value* key, Time own_time);
  void index(Table& table, Row& row);
  void restore(Table& table, const Value* columns, Time own_time, Age age);
  /// A row leaves in two parts, and its successor comes between them, so that a rewritten blocker never
  /// lets a `not` pass.
  void detach(Table& table, Row& row);
  void dispose(Table& table, Row& row);

  Partition& partition_;
  std::vector<std::unique_ptr<Table>> tables_;
};

}  // namespace weir
