#pragma once

#include <optional>

#include "rete/journal.h"

namespace weir {

/// Writes a shard's journal, and gives out ages.
class Chronicle {
 public:
  /// A shard that has no others beside it needs no stamps: its own order is the overall one.
  Chronicle(std::uint32_t stage, bool has_others) : stage_(stage), has_others_(has_others) {}

  void open(Journal& journal) { journal_ = &journal; }
  Journal& journal() { return *journal_; }

  /// `inserted` is the step of an inserted event, or null for that of an object or of timers.
  void begin_step(Time time, std::uint64_t root, const Step* inserted) {
    step_.time = time;
    step_.root = root;
    step_.generation = inserted == nullptr ? 0 : inserted->generation;
    step_.cause = inserted == nullptr ? nullptr : inserted->cause;
    ++steps_;
    turn_ = nullptr;
    arrival_.reset();
  }
  const Step& step() const { return step_; }
  /// Tells this shard's steps apart.
  std::uint64_t step_number() const { return steps_; }

  /// Says that what follows is done under this agenda key.
  void begin_turn(AgendaKey key);
  Effect& add(Effect::Kind kind);

  /// The age of the facts that this step brings.
  Age arrival_age(bool among_rule_made) {
    return among_rule_made ? stamped_arrival_age() : Age::of(step_.root + root_base_);
  }
  /// The age of an entity that a rule writes now. It lasts for the batch unless it is retained.
  Age next_age();

  /// The greatest `in_shard` age of one sort so far, given the last object's root.
  std::uint64_t last_age(std::uint64_t last_root, bool among_rule_made) const {
    return among_rule_made ? ages_ : last_root + root_base_;
  }
  /// All ages from now on, of either sort, are greater than this one.
  void continue_after(std::uint64_t age, std::uint64_t last_root) {
    ages_ = age;
    root_base_ = age - last_root;
  }

 private:
  Age stamped_arrival_age();

  std::uint32_t stage_;
  bool has_others_;
  Journal* journal_ = nullptr;
  Step step_;
  std::uint64_t steps_ = 0;
  const Turn* turn_ = nullptr;
  std::optional<Age> arrival_;
  std::uint64_t ages_ = 0;
  std::uint64_t root_base_ = 0;
};

}  // namespace weir
