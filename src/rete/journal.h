#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "rete/item.h"

// Shards run apart, yet their records must come out as if one thread had run the procedure. So each shard
// notes what it did in a journal, with enough about when to merge the journals into the procedure's order.
//
// Within a step, the procedure always takes the first entry of one agenda. Shards do not affect each other,
// so that is the same as sorting all firings by the greatest agenda key that their shard has run so far in
// the step: a firing that jumps the queue, being caused by the last, stays right behind it.

namespace weir {

inline constexpr std::size_t kIdDigits = 16;

struct Effect;

struct Step {
  Time time = 0;
  /// The place in the input, from 1, of the object that it descends from; 0 for the timers of `time`.
  std::uint64_t root = 0;
  std::uint32_t generation = 0;   ///< How many inserts lie between the root and it.
  const Effect* cause = nullptr;  ///< The insert that made its event.
};

struct Turn {
  const Step* step = nullptr;
  AgendaKey key;  ///< The greatest so far in the step.
};

struct Effect {
  enum class Kind : std::uint8_t { record, insert, stamp, runaway, ceased };
  /// The priority of the turn in which a step's own facts get their stamp.
  static constexpr std::int64_t kArrival = std::numeric_limits<std::int64_t>::min();

  const Turn* turn = nullptr;
  Kind kind = Kind::record;
  std::uint32_t stage = 0;
  /// Its order in its stage and batch: first within its journal, and after the merge among all.
  std::uint32_t place = 0;
  RuleId rule = 0;
  std::uint64_t match = 0;  ///< See Record::match.
  bool cleared = false;

  // A record.
  const Action* action = nullptr;
  const std::string* text = nullptr;
  std::size_t offset = 0;
  std::size_t size = 0;
  std::size_t id_offset =
      0;  ///< From `offset`. The id depends on the record's place, so it is filled in last.
  std::uint64_t digest = 0;

  std::span<const Item> items;  ///< An insert.
  const Step* step = nullptr;   ///< The step of the inserted event.
  Stamp* stamp = nullptr;
  std::span<const RuleId> rules;  ///< A runaway.
};

/// What one shard did in one batch, in order.
struct Journal {
  Arena arena;
  std::string text;
  std::vector<Effect*> effects;
  Ages kept;  ///< Those that turns and effects refer to.

  /// What it holds outside itself.
  std::size_t memory() const {
    return arena.capacity() + text.capacity() + effects.capacity() * sizeof(void*) + kept.view().size_bytes();
  }
};

/// The order of two steps of one batch. The stages that caused them must have been merged, unless one shard
/// caused both.
std::strong_ordering compare(const Step& left, const Step& right);

/// Puts the effects of one stage in order, batch after batch.
class StageMerger {
 public:
  /// Also gives each effect its place, and each stamp its overall age.
  std::vector<const Effect*> merge(std::span<Journal> journals);

  std::uint64_t newest_age() const { return stamps_; }
  void continue_after(std::uint64_t age) { stamps_ = age; }

 private:
  std::uint64_t stamps_ = 0;
};

/// Merges the merged effects of two different stages.
std::vector<const Effect*> merge_stages(const std::vector<const Effect*>& left,
                                        const std::vector<const Effect*>& right);

}  // namespace weir
