#include "rete/accumulator.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>

#include "core/equality.h"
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

class DistinctAccumulator final : public Accumulator {
 public:
  explicit DistinctAccumulator(Removal removal) : owns_keys_(removal != Removal::never) {}
  DistinctAccumulator(const DistinctAccumulator&) = delete;
  DistinctAccumulator& operator=(const DistinctAccumulator&) = delete;
  ~DistinctAccumulator() override { release_keys(); }

  bool add(std::uint64_t /*order*/, const Value& value) override {
    if (value.is_null()) return true;
    const bool must_copy = owns_keys_ && value.borrows() && !counts_.contains(value);
    ++counts_[must_copy ? own(value) : value];
    return true;
  }

  void remove(std::uint64_t /*order*/, const Value& value) override {
    const auto entry = counts_.find(value);
    if (entry == counts_.end() || --entry->second != 0) return;
    const Value key = entry->first;
    counts_.erase(entry);
    if (owns_keys_) release(key);
  }

  void clear() override {
    release_keys();
    counts_.clear();
  }

  Value result(Context& /*context*/) const override { return Value::of_unsigned(counts_.size()); }

  std::size_t members_kept() const override { return counts_.size(); }

  void save(std::vector<Value>& saved, Arena& /*arena*/) const override {
    for (const auto& [key, count] : counts_) saved.push_back(key);
  }

 private:
  void release_keys() {
    if (!owns_keys_) return;
    for (const auto& [key, count] : counts_) release(key);
  }

  boost::unordered_flat_map<Value, std::uint64_t, ValueHash, ValueEqual> counts_;
  bool owns_keys_;  ///< The member that a key came from may leave before its equals.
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
      return std::make_unique<DistinctAccumulator>(removal);
    case percentile:
      return make_percentile_accumulator(parameter, removal);
    case collect:
      return make_sequence_accumulator(
          function, parameter >= 1 && parameter < UINT32_MAX ? static_cast<std::size_t>(parameter) : SIZE_MAX,
          removal);
    default:
      return make_sequence_accumulator(function, 1, removal);
  }
}

}  // namespace weir
