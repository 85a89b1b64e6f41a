#include <absl/container/btree_map.h>

#include <algorithm>

#include "rete/aggregate_kinds.h"

namespace weir {
namespace {

/// `members` are oldest first, and `value_of` reads one.
template <class Members, class ValueOf>
Value read_sequence(AggregateFunction function, std::size_t limit, const Members& members, ValueOf value_of,
                    Arena& arena) {
  if (function != AggregateFunction::collect) {
    if (members.empty()) return {};
    return std::invoke(value_of,
                       function == AggregateFunction::oldest ? *members.begin() : *members.rbegin());
  }
  const std::size_t count = std::min<std::size_t>(limit, members.size());
  const std::span items(arena.allocate<Value>(count), count);
  std::transform(members.rbegin(), std::next(members.rbegin(), static_cast<std::ptrdiff_t>(count)),
                 items.rbegin(), [&](const auto& member) { return std::invoke(value_of, member); });
  return Value::of_list(items);
}

/// For members that leave oldest first, or never. It keeps only those that can still be in a result.
class QueuedSequence final : public SavableAccumulator {
 public:
  QueuedSequence(AggregateFunction function, std::size_t limit, Removal removal)
      : function_(function), removal_(removal), limit_(limit) {}

  bool add(std::uint64_t /*order*/, const Value& value) override {
    if (value.is_null()) return true;
    ++count_;
    if (queue_.members().size() >= limit_) {
      if (function_ != AggregateFunction::oldest) {
        queue_.pop_front();
      } else if (removal_ == Removal::never) {
        return true;
      }
    }
    queue_.push_back(value);
    return true;
  }
  void remove(std::uint64_t /*order*/, const Value& value) override {
    if (!value.is_null() && count_-- == queue_.members().size()) queue_.pop_front();
  }
  void prepare_for(const Value& /*value*/) const override { queue_.prefetch_ends(); }
  void clear() override {
    queue_.clear();
    count_ = 0;
  }
  std::size_t members_kept() const override { return queue_.members().size(); }
  bool can_grow() const override {
    return function_ == AggregateFunction::collect && members_kept() < limit_;
  }
  Value result(Context& context) const override {
    if (function_ == AggregateFunction::collect && removal_ == Removal::oldest_first)
      return Value::of_list(queue_.members());
    return read_sequence(function_, limit_, queue_.members(), std::identity(), *context.arena);
  }
  void save(std::vector<Value>& saved, Arena& /*arena*/) const override {
    saved.append_range(queue_.members());
  }

 private:
  AggregateFunction function_;
  Removal removal_;
  std::size_t limit_;
  std::size_t count_ = 0;  ///< Of members that are not null, kept or not.
  MemberQueue<Value> queue_;
};

class SortedSequence final : public Accumulator {
 public:
  SortedSequence(AggregateFunction function, std::size_t limit) : function_(function), limit_(limit) {}

  bool add(std::uint64_t order, const Value& value) override {
    if (!value.is_null()) members_.emplace_hint(members_.end(), order, value);
    return true;
  }
  void remove(std::uint64_t order, const Value& /*value*/) override { members_.erase(order); }
  void clear() override { members_.clear(); }
  Value result(Context& context) const override {
    return read_sequence(function_, limit_, members_, &Members::value_type::second, *context.arena);
  }

 private:
  using Members = absl::btree_map<std::uint64_t, Value>;

  AggregateFunction function_;
  std::size_t limit_;
  Members members_;
};

}  // namespace

std::unique_ptr<SavableAccumulator> make_queued_sequence(AggregateFunction function, std::size_t limit,
                                                         Accumulator::Removal removal) {
  return std::make_unique<QueuedSequence>(function, limit, removal);
}

std::unique_ptr<Accumulator> make_sorted_sequence(AggregateFunction function, std::size_t limit) {
  return std::make_unique<SortedSequence>(function, limit);
}

}  // namespace weir
