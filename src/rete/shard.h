#pragma once

#include <memory>
#include <span>
#include <vector>

#include "rete/journal.h"
#include "rete/lookahead.h"
#include "rete/memory_access.h"
#include "weir/statistics.h"

namespace weir {

/// An object of the input.
struct Arrival {
  Time time = 0;                ///< Its own, or else that of the place where it was put.
  std::uint32_t offset = 0;     ///< Of its text in the chunk.
  std::uint32_t line : 31 = 0;  ///< In its chunk, from 0.
  std::uint32_t has_own_time : 1 = 0;
};

/// Objects of one chunk that are next in the order of processing.
struct Slice {
  const Arrival* arrivals = nullptr;  ///< The whole chunk's, like `lanes`.
  const Lane* lanes = nullptr;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  std::uint64_t first_root = 0;  ///< The place of `begin` in the input, from 1.
  Time floor = kNoTime;          ///< An object behind this is late, and is processed at this time.
  Time ceiling = kNever;         ///< Likewise one that is ahead of this, and could not be held any longer.
  const std::vector<bool>* barred = nullptr;  ///< By rule: an earlier version of it has met these objects.

  Time clock_for(Time time) const { return std::clamp(time, floor, ceiling); }
  Time clock_at(std::uint32_t object) const { return clock_for(arrivals[object].time); }
};

/// A step that no object and no timer brings.
struct Upkeep {
  enum class Kind : std::uint8_t {
    settle,  ///< State rules catch up with what was restored, or changed in a pause.
    mark,    ///< See Entities::mark.
    prune,
  };

  Kind kind = Kind::settle;
  TypeId type = 0;
  std::uint64_t last_root = 0;
};

/// A stretch of the input in the order of processing. Every shard sees all of it, and takes its own items.
struct Batch {
  std::vector<Slice> slices;
  std::optional<Upkeep> upkeep;  ///< Only in a batch with no objects.
  Time clock = kNoTime;          ///< Where the clock stands afterwards.
  /// The run begins with its first object, or with none at `clock`.
  bool starts = false;
  /// No object has had a time yet, and the clock only stands in. The run starts again when one has.
  bool is_provisional = false;
  bool is_paused = false;  ///< See Engine::pause_state_rules.
};

/// One rule's errors on one worker. Any thread may report them.
class RuleErrors {
 public:
  /// `cause` is a literal.
  void add(std::uint64_t count, const char* cause) {
    count_.add(count);
    cause_.store(cause, std::memory_order_relaxed);
  }
  void report(RuleStatistics& statistics) const {
    statistics.errors += count_.get();
    if (count_.get() > 0) statistics.error_cause = cause_.load(std::memory_order_relaxed);
  }

 private:
  Counter count_;
  std::atomic<const char*> cause_{""};
};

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
