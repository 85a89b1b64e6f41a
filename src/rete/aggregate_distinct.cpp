#include <bit>

#include "core/equality.h"
#include "rete/aggregate_kinds.h"

namespace weir {
namespace {

/// Counts the members of each value, in a table of our own. A window has one for each key, mostly out of the
/// cache, and here a lookup is one miss that can be fetched ahead. The libraries' tables take two or three.
class DistinctAccumulator final : public SavableAccumulator {
 public:
  explicit DistinctAccumulator(bool copies_values) : owns_values_(copies_values) {}
  DistinctAccumulator(const DistinctAccumulator&) = delete;
  DistinctAccumulator& operator=(const DistinctAccumulator&) = delete;
  ~DistinctAccumulator() override { release_values(); }

  bool add(std::uint64_t /*order*/, const Value& value) override {
    if (value.is_null()) return true;
    if (used_ * 8 >= slots_.size() * 5) resize(std::max(kFewestSlots, slots_.size() * 2));
    const auto value_hash = static_cast<std::uint32_t>(hash(value));
    Slot& slot = slots_[probe(value, value_hash)];
    if (slot.members == 0) {
      slot = {keep(value), value_hash, 1};
      ++used_;
    } else if (slot.members != UINT32_MAX) {  // Only members that never leave can be so many.
      ++slot.members;
    }
    return true;
  }

  void remove(std::uint64_t /*order*/, const Value& value) override {
    if (value.is_null()) return;
    const std::size_t place = probe(value, static_cast<std::uint32_t>(hash(value)));
    if (--slots_[place].members != 0) return;
    drop(slots_[place].value);
    vacate(place);
    if (--used_ * 16 < slots_.size() && slots_.size() > 4 * kFewestSlots) resize(slots_.size() / 4);
  }

  void prepare_for(const Value& value) const override {
    if (!slots_.empty() && !value.borrows()) prefetch_bytes(&slots_[wrapped(hash(value))], 3 * sizeof(Slot));
  }

  void clear() override {
    release_values();
    // A later use must not pay for the size of this one.
    slots_.assign(std::min(slots_.size(), std::bit_ceil(2 * used_ + kFewestSlots)), {});
    used_ = 0;
  }

  Value result(Context& /*context*/) const override { return Value::of_unsigned(used_); }
  std::size_t copied_bytes() const override { return copied_bytes_; }
  std::size_t members_kept() const override { return used_; }
  bool can_grow() const override { return true; }

  void save(std::vector<Value>& saved, Arena& /*arena*/) const override {
    for (const Slot& slot : slots_) {
      if (slot.members != 0) saved.push_back(slot.value);
    }
  }

 private:
  static constexpr std::size_t kFewestSlots = 4;

  struct Slot {
    Value value;
    std::uint32_t hash = 0;
    std::uint32_t members = 0;  ///< 0 if it is free.
  };

  std::size_t wrapped(std::size_t place) const { return place & (slots_.size() - 1); }

  /// The value's slot, or the free one where it would go.
  std::size_t probe(const Value& value, std::uint32_t value_hash) const {
    std::size_t place = wrapped(value_hash);
    while (slots_[place].members != 0 &&
           (slots_[place].hash != value_hash || !equal(slots_[place].value, value)))
      place = wrapped(place + 1);
    return place;
  }

  /// Moves later slots back over the gap, so that no probe ends early.
  void vacate(std::size_t gap) {
    for (std::size_t place = wrapped(gap + 1); slots_[place].members != 0; place = wrapped(place + 1)) {
      if (wrapped(place - slots_[place].hash) >= wrapped(place - gap))
        slots_[std::exchange(gap, place)] = slots_[place];
    }
    slots_[gap].members = 0;
  }

  void resize(std::size_t size) {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(size))) {
      if (slot.members != 0) slots_[probe(slot.value, slot.hash)] = slot;
    }
  }

  Value keep(const Value& value) {
    if (!value.borrows() || !owns_values_) return value;
    copied_bytes_ += borrowed_bytes(value);
    return own(value);
  }

  void drop(const Value& value) {
    if (!value.borrows() || !owns_values_) return;
    copied_bytes_ -= borrowed_bytes(value);
    release(value);
  }

  void release_values() {
    if (!owns_values_) return;
    for (const Slot& slot : slots_) {
      if (slot.members != 0) release(slot.value);
    }
    copied_bytes_ = 0;
  }

  std::vector<Slot> slots_;  ///< A power of two of them.
  std::size_t used_ = 0;
  std::size_t copied_bytes_ = 0;
  bool owns_values_;  ///< The member that a value came from may leave before its equals.
};

}  // namespace

std::unique_ptr<SavableAccumulator> make_distinct_accumulator(bool copies_values) {
  return std::make_unique<DistinctAccumulator>(copies_values);
}

}  // namespace weir
