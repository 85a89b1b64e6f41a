#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "compiler/checked_rules.h"
#include "expr/evaluator.h"

namespace weir {

/// One aggregate function over members that come and go. The result depends only on the members that are
/// there and on their order, never on those that have left. No call costs time in proportion to the number
/// of members, except reading a `collect` whose members do not leave oldest first.
class Accumulator {
 public:
  enum class Removal : std::uint8_t { never, oldest_first, any_order };

  /// About what one takes, apart from its members.
  static constexpr std::size_t kUsualBytes = 128;
  static constexpr const char* kWrongType = "an aggregate was given a value of the wrong type";

  static std::unique_ptr<Accumulator> make(AggregateFunction function, double parameter, Removal removal);
  virtual ~Accumulator() = default;

  /// `value` is the member's argument, or `true` for `count()`. What it points to stays valid until the
  /// member is removed. `order` rises from call to call. Null is skipped, and so is a value of the wrong
  /// type, for which this returns false.
  virtual bool add(std::uint64_t order, const Value& value) = 0;
  /// Takes out what `add` was given, skipped or not.
  virtual void remove(std::uint64_t order, const Value& value) = 0;
  /// Starts to fetch what adding or removing this value will touch.
  virtual void prepare_for(const Value& /*value*/) const {}
  /// Takes out every member, and keeps memory for reuse.
  virtual void clear() = 0;
  /// The memory of its own copies of values. Only adding a value that borrows makes it grow.
  virtual std::size_t copied_bytes() const { return 0; }

  /// May point into the members' values and the context's arena, and with Removal::oldest_first into the
  /// accumulator, until that changes. Overflow is null, and counts as an error.
  virtual Value result(Context& context) const = 0;
};

/// One that can stand for its members, as long as none has left.
class SavableAccumulator : public Accumulator {
 public:
  /// How many members it keeps something of, if that can grow with their number.
  virtual std::size_t members_kept() const { return 0; }
  /// Whether it might keep another member besides those.
  virtual bool can_grow() const { return false; }

  /// Appends what `load` needs. By default that is the members that still matter, oldest first. The form is
  /// stored.
  virtual void save(std::vector<Value>& saved, Arena& arena) const = 0;
  /// Into an empty one. Later members have an order above the number of values. Throws BadState.
  virtual void load(std::span<const Value> saved) {
    for (std::uint64_t order = 0; const Value& member : saved) add(++order, member);
  }
};

/// For members that never leave. With `copies_values`, a `distinct` does not point to them.
std::unique_ptr<SavableAccumulator> make_savable_accumulator(AggregateFunction function, double parameter,
                                                             bool copies_values);

}  // namespace weir
