#pragma once

#include <memory>
#include <span>
#include <vector>

#include "rete/alpha_networks.h"
#include "rete/batch.h"
#include "rete/journal.h"
#include "rete/lookahead.h"
#include "rete/memory_access.h"
#include "weir/statistics.h"

namespace weir {

struct MemoryBudget;

struct ShardOptions {
  std::uint32_t stage = 0;
  Seat seat;
  std::uint64_t cascade = 0;
  bool may_be_late = false;
  bool reports_ceased = false;
  MemoryBudget* budget = nullptr;
  std::size_t number = 0;  ///< Among the shards of the budget.
};

struct CatalogEntry;
struct Partition;

/// One worker's part of one stage of the network: its memories, timers and agenda. For one thread at a time.
class Shard {
 public:
  Shard(const Network& network, const AlphaNetworks& alpha, const ShardOptions& options);
  ~Shard();

  /// Takes the steps of a batch. `inserted` are the merged inserts that earlier stages made in it.
  void run(const Batch& batch, std::span<const Effect* const> inserted, Journal& journal);

  /// Any thread may call this at any time.
  void add_statistics(Statistics& statistics) const;

  // Saving and restoring, between batches.
  Time clock() const { return clock_; }
  std::uint64_t newest_age(std::uint64_t last_root) const;
  /// Sets the clock, and frees what MemoryAccess has left in the scratch.
  Context& context_at_rest();
  /// See Heir for `missing`.
  MemoryAccess access(const CatalogEntry& entry, std::span<const std::size_t> missing = {});
  /// Moves a memory here from a shard of another network, where it has the same CatalogEntry::form.
  void take_over(const CatalogEntry& entry, Shard& from, const CatalogEntry& from_entry);
  void begin_restoring(Time clock, std::uint64_t newest_age, std::uint64_t last_root);
  /// Builds what follows from the memories. An Upkeep::Kind::settle must come next.
  void end_restoring();

 private:
  std::span<const Work> select_work(const Batch& batch);
  void start(Time time);
  void keep_up(const Upkeep& upkeep);
  /// Takes every step that comes before the object `root` at `time`.
  void catch_up(Time time, std::uint64_t root);
  void begin_step(Time time, std::uint64_t root, const Step* inserted = nullptr);
  void deliver(const Item& item, Time own_time);
  /// Runs the agenda, and then the steps of the events that descend from this root.
  void finish_root(Time time, std::uint64_t root);
  void take_inserted(Time time, std::uint64_t root);

  std::unique_ptr<Partition> partition_;
  std::vector<Work> work_;
  Lookahead lookahead_;
  std::span<const Effect* const> inserted_;
  Time clock_ = kNoTime;  ///< After the last batch.
};

}  // namespace weir
