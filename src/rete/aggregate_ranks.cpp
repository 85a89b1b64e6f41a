#include <absl/container/btree_set.h>

#include <algorithm>

#include "core/number.h"
#include "rete/aggregate_kinds.h"

namespace weir {
namespace {

/// The value as `min` and `max` take it, or null.
Value to_rankable(const Value& value) {
  if (const Value number = to_number(value); !number.is_null()) return number;
  const bool has_order =
      value.is_text() || value.kind() == Value::Kind::time || value.kind() == Value::Kind::duration;
  return has_order ? value : Value();
}

/// Whether the left member is the better answer. Among values that cannot be compared, numbers come first,
/// then times, durations and text, so a stray 'n/a' does not become the largest amount.
struct Outranks {
  bool largest = false;

  static Value::Kind sort_of(const Value& value) {
    return value.is_number() ? Value::Kind::integer : std::min(value.kind(), Value::Kind::short_text);
  }

  static std::weak_ordering order(const Value& left, const Value& right) {
    if (left.is_number()) return compare_numbers(left, right);
    if (left.is_text()) return left.text() <=> right.text();
    return left.integer() <=> right.integer();
  }

  bool operator()(const OrderedValue& left, const OrderedValue& right) const {
    if (left.value.kind() != right.value.kind() && sort_of(left.value) != sort_of(right.value))
      return sort_of(left.value) < sort_of(right.value);
    const std::weak_ordering by_value = order(left.value, right.value);
    return std::is_eq(by_value) ? left.order < right.order : std::is_gt(by_value) == largest;
  }
};

/// Members that leave in any order, best first.
class RankedSet {
 public:
  explicit RankedSet(bool largest) : members_(Outranks{largest}) {}

  std::size_t size() const { return members_.size(); }
  const auto& members() const { return members_; }
  const OrderedValue& best() const { return *members_.begin(); }
  void add(const OrderedValue& member) { members_.insert(member); }
  void remove_best() { members_.erase(members_.begin()); }
  bool remove(const OrderedValue& member) { return members_.erase(member) != 0; }
  void clear() { members_.clear(); }

 private:
  absl::btree_set<OrderedValue, Outranks> members_;
};

/// Members of which only the best ever leaves.
class RankedHeap {
 public:
  explicit RankedHeap(bool largest) : is_worse_{{largest}} {}

  std::size_t size() const { return members_.size(); }
  const auto& members() const { return members_; }
  const OrderedValue& best() const { return members_.front(); }
  void add(const OrderedValue& member) {
    members_.push_back(member);
    std::ranges::push_heap(members_, is_worse_);
  }
  void remove_best() {
    std::ranges::pop_heap(members_, is_worse_);
    members_.pop_back();
  }
  static bool remove(const OrderedValue& /*member*/) { return false; }
  void clear() { members_.clear(); }

 private:
  struct IsWorse {
    Outranks outranks;
    bool operator()(const OrderedValue& worse, const OrderedValue& better) const {
      return outranks(better, worse);
    }
  } is_worse_;
  std::vector<OrderedValue> members_;
};

/// Members that leave oldest first. One that a newer member outranks can never be the best, and is dropped.
class RankedQueue {
 public:
  explicit RankedQueue(bool largest) : outranks_{largest} {}

  std::size_t size() const { return queue_.members().size(); }
  const OrderedValue& best() const { return queue_.members().front(); }
  void add(const OrderedValue& member) {
    while (size() != 0 && outranks_(member, queue_.members().back())) queue_.pop_back();
    queue_.push_back(member);
  }
  void remove(const OrderedValue& member) {
    if (size() != 0 && best().order == member.order) queue_.pop_front();
  }
  void prefetch_ends() const { queue_.prefetch_ends(); }
  void clear() { queue_.clear(); }

 private:
  Outranks outranks_;
  MemberQueue<OrderedValue> queue_;
};

/// Members that never leave.
class RankedBest {
 public:
  explicit RankedBest(bool largest) : outranks_{largest} {}

  std::size_t size() const { return best_.value.is_null() ? 0 : 1; }
  const OrderedValue& best() const { return best_; }
  void add(const OrderedValue& member) {
    if (size() == 0 || outranks_(member, best_)) best_ = member;
  }
  static void remove(const OrderedValue& /*member*/) {}
  void clear() { best_ = {}; }

 private:
  Outranks outranks_;
  OrderedValue best_;
};

template <class Ranked>
class ExtremeAccumulator final : public SavableAccumulator {
 public:
  explicit ExtremeAccumulator(bool largest) : members_(largest) {}

  bool add(std::uint64_t order, const Value& value) override {
    const Value rankable = to_rankable(value);
    if (rankable.is_null()) return value.is_null();
    members_.add({rankable, order});
    return true;
  }
  void remove(std::uint64_t order, const Value& value) override {
    if (const Value rankable = to_rankable(value); !rankable.is_null()) members_.remove({rankable, order});
  }
  void prepare_for(const Value& /*value*/) const override {
    if constexpr (std::is_same_v<Ranked, RankedQueue>) members_.prefetch_ends();
  }
  void clear() override { members_.clear(); }
  Value result(Context& /*context*/) const override {
    return members_.size() == 0 ? Value() : members_.best().value;
  }
  void save(std::vector<Value>& saved, Arena& /*arena*/) const override {
    if (members_.size() != 0) saved.push_back(members_.best().value);
  }

 private:
  Ranked members_;
};

/// Keeps the members up to the wanted rank apart from those above it.
template <class Ranked>
class PercentileAccumulator final : public SavableAccumulator {
 public:
  explicit PercentileAccumulator(double percent) : percent_(percent) {}

  bool add(std::uint64_t order, const Value& value) override {
    const Value number = to_number(value);
    if (number.is_null()) return value.is_null();
    if (lower_.size() != 0 && std::is_lt(compare_numbers(number, lower_.best().value))) {
      lower_.add(mirrored({number, order}));
    } else {
      upper_.add({number, order});
    }
    balance();
    return true;
  }
  void remove(std::uint64_t order, const Value& value) override {
    const Value number = to_number(value);
    if (number.is_null()) return;
    if (!lower_.remove(mirrored({number, order}))) upper_.remove({number, order});
    balance();
  }
  void clear() override {
    lower_.clear();
    upper_.clear();
  }
  std::size_t members_kept() const override { return lower_.size() + upper_.size(); }
  bool can_grow() const override { return true; }
  Value result(Context& /*context*/) const override {
    return lower_.size() == 0 ? Value() : lower_.best().value;
  }
  void save(std::vector<Value>& saved, Arena& /*arena*/) const override {
    std::vector<OrderedValue> all(upper_.members().begin(), upper_.members().end());
    std::ranges::transform(lower_.members(), std::back_inserter(all), mirrored);
    std::ranges::sort(all, {}, &OrderedValue::order);
    for (const OrderedValue& member : all) saved.push_back(member.value);
  }

 private:
  /// Equal numbers such as 2 and 2.0 rank oldest first, so among the lower ones the newest must be the best.
  static OrderedValue mirrored(const OrderedValue& member) { return {member.value, ~member.order}; }

  void balance() {
    const std::size_t wanted = nearest_rank(percent_, lower_.size() + upper_.size());
    while (lower_.size() != wanted) {
      const bool too_many = lower_.size() > wanted;
      Ranked& from = too_many ? lower_ : upper_;
      (too_many ? upper_ : lower_).add(mirrored(from.best()));
      from.remove_best();
    }
  }

  double percent_;
  Ranked lower_{true};
  Ranked upper_{false};
};

}  // namespace

std::unique_ptr<SavableAccumulator> make_extreme_accumulator(bool largest, Accumulator::Removal removal) {
  using enum Accumulator::Removal;
  if (removal == never) return std::make_unique<ExtremeAccumulator<RankedBest>>(largest);
  if (removal == oldest_first) return std::make_unique<ExtremeAccumulator<RankedQueue>>(largest);
  return std::make_unique<ExtremeAccumulator<RankedSet>>(largest);
}

std::unique_ptr<SavableAccumulator> make_percentile_accumulator(double percent,
                                                                Accumulator::Removal removal) {
  if (removal == Accumulator::Removal::never)
    return std::make_unique<PercentileAccumulator<RankedHeap>>(percent);
  return std::make_unique<PercentileAccumulator<RankedSet>>(percent);
}

}  // namespace weir
