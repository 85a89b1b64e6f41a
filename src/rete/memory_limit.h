#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "compiler/checked_rules.h"
#include "core/counter.h"

namespace weir {

struct Partition;

/// What all the shards of an engine hold, against one limit. Thread-safe.
struct MemoryBudget {
  std::uint64_t limit = 0;  ///< 0 for none.
  bool sheds = false;       ///< If not, going past the limit is an error.
  bool is_lifted_by_pause = false;
  std::atomic<std::uint64_t> used{0};
  std::vector<std::atomic<std::uint64_t>> heaviest;  ///< By shard: its largest memory that can be shed.
};

/// Keeps one shard's part of the budget.
class MemoryLimit {
 public:
  /// A memory that can give up its oldest content.
  struct Sheddable {
    const Counter* bytes;
    std::span<const RuleId> rules;
    std::function<bool()> drop_oldest;  ///< False if it is empty.
  };

  explicit MemoryLimit(Partition& partition) : partition_(partition) {}
  void add(Sheddable memory) { sheddable_.push_back(std::move(memory)); }

  /// Brings the budget up to date, and tells whether this shard must shed. Throws OutOfMemory.
  bool must_shed(bool is_paused);
  /// Within a step, since state rules follow what is shed.
  void shed();
  /// Whether the state has all but reached the limit, even if that is lifted.
  bool is_near() const { return is_near_; }
  /// Whether new entities and groups are to be refused.
  bool is_full() const { return is_full_; }
  /// Whether entities may not grow either. It implies `is_full`.
  bool is_exceeded() const { return is_exceeded_; }
  /// Whether the limit is exceeded, and groups of this many bytes are among what holds most.
  bool blames(const Counter& bytes) const { return is_exceeded_ && bytes.get() >= least_to_blame_; }

 private:
  Partition& partition_;
  std::vector<Sheddable> sheddable_;
  std::optional<std::vector<const Counter*>> counters_;  ///< Found at first use, when all exist.
  const Sheddable* heaviest_ = nullptr;
  std::uint64_t reported_ = 0;
  std::uint64_t least_to_blame_ = 0;
  bool is_near_ = false;
  bool is_full_ = false;
  bool is_exceeded_ = false;
};

}  // namespace weir
