#include "rete/accumulator.h"

#include "core/packing.h"
#include "rete/aggregate_kinds.h"

namespace weir {
namespace {

class CountAccumulator final : public Accumulator {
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

}  // namespace

std::unique_ptr<Accumulator> Accumulator::make(AggregateFunction function, double parameter,
                                               Removal removal) {
  using enum AggregateFunction;
  switch (function) {
    case count:
      return std::make_unique<CountAccumulator>();
    case sum:
    case avg:
      return make_sum_accumulator(function == avg);
    case min:
    case max:
      return make_extreme_accumulator(function == max, removal);
    case stddev:
      return make_stddev_accumulator();
    case distinct:
      return make_distinct_accumulator(removal);
    case percentile:
      return removal == Removal::never ? make_percentile_accumulator(parameter, removal)
                                       : make_small_percentile_accumulator(parameter);
    case collect:
      return make_sequence_accumulator(
          function, parameter >= 1 && parameter < UINT32_MAX ? static_cast<std::size_t>(parameter) : SIZE_MAX,
          removal);
    default:
      return make_sequence_accumulator(function, 1, removal);
  }
}

}  // namespace weir
