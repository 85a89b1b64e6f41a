#pragma once

#include <functional>
#include <vector>

#include "rete/index.h"

namespace weir {

/// How one shard's part of a memory is saved and restored, as rows of the columns in its CatalogEntry.
struct MemoryAccess {
  /// Puts all its rows in an empty vector. Only their `time` and `age` are read directly.
  std::function<void(std::vector<Row*>&)> list;
  /// The result may lie in the partition's scratch.
  std::function<const Value*(Row&)> columns = [](Row& row) { return row.values(); };
  /// Before any `restore`.
  std::function<void()> prepare = [] {};
  /// Events come oldest first.
  std::function<void(const Value* columns, Time time, Age age)> restore;
  /// Where `restore` looks up a row's first columns.
  Index* index = nullptr;
};

/// A MemoryAccess::list for a Timeline or an Index.
template <class Rows>
auto lister_of(const Rows& rows) {
  return [&rows](std::vector<Row*>& all) { rows.for_each([&](Row& row) { all.push_back(&row); }); };
}

/// Ages as a stored column, and back.
Value ages_to_column(std::span<const Age> ages, Arena& arena);
std::span<const Age> ages_of_column(const Value& column, std::size_t count, Arena& arena);

}  // namespace weir
