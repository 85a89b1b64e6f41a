#include "rete/accumulator.h"

#include "core/packing.h"
#include "rete/aggregate_kinds.h"

namespace weir {
namespace {

class CountAccumulator final : public SavableAccumulator {
 public:
  bool add(std::uint64_t /*order*/, const Value& value) override {
    count_ += value.is_true() ? 1 : 0;
    return value.kind() <= Value::Kind::boolean;
  }
  void remove(std::uint64_t /*order*/, const Value& value) override { count_ -= value.is_true() ? 1 : 0; }
  void clear() override { count_ = 0; }
  Value result(Context& /*context*/) const override { return Value::of_integer(count_); }
  void save(std::vector<Value>& saved, Arena& /*arena*/) const override {
    saved.push_back(Value::of_integer(count_));
  }
  void load(std::span<const Value> saved) override {
    require_sound(saved.size() == 1);
    count_ = saved[0].integer();
  }

 private:
  std::int64_t count_ = 0;
};

/// How many members the result of `oldest`, `newest` or `collect` may have.
std::size_t sequence_limit(AggregateFunction function, double parameter) {
  if (function != AggregateFunction::collect) return 1;
  return parameter >= 1 && parameter < UINT32_MAX ? static_cast<std::size_t>(parameter) : SIZE_MAX;
}

}  // namespace

std::unique_ptr<SavableAccumulator> make_savable_accumulator(AggregateFunction function, double parameter,
                                                             bool copies_values) {
  using enum AggregateFunction;
  constexpr auto kRemoval = Accumulator::Removal::never;
  switch (function) {
    case count:
      return std::make_unique<CountAccumulator>();
    case sum:
    case avg:
      return make_sum_accumulator(function == avg);
    case min:
    case max:
      return make_extreme_accumulator(function == max, kRemoval);
    case stddev:
      return make_stddev_accumulator();
    case distinct:
      return make_distinct_accumulator(copies_values);
    case percentile:
      return make_percentile_accumulator(parameter, kRemoval);
    default:
      return make_queued_sequence(function, sequence_limit(function, parameter), kRemoval);
  }
}

std::unique_ptr<Accumulator> Accumulator::make(AggregateFunction function, double parameter,
                                               Removal removal) {
  using enum AggregateFunction;
  if (removal == Removal::never) return make_savable_accumulator(function, parameter, false);
  switch (function) {
    case min:
    case max:
      return make_extreme_accumulator(function == max, removal);
    case percentile:
      return make_small_percentile_accumulator(parameter);
    case oldest:
    case newest:
    case collect:
      if (removal == Removal::any_order)
        return make_sorted_sequence(function, sequence_limit(function, parameter));
      return make_queued_sequence(function, sequence_limit(function, parameter), removal);
    default:
      // These can take out any member as they are.
      return make_savable_accumulator(function, parameter, true);
  }
}

}  // namespace weir
