#include "core/number.h"
#include "core/search_near.h"
#include "rete/aggregate_kinds.h"

namespace weir {
namespace {

/// Sorted in an array, which can be fetched ahead where a tree cannot. With more members, or one that a
/// double cannot hold, it hands over to trees for good.
class SmallPercentile final : public Accumulator {
 public:
  explicit SmallPercentile(double percent) : percent_(percent) {}

  bool add(std::uint64_t order, const Value& value) override {
    const Value number = to_number(value);
    if (number.is_null()) return value.is_null();
    if (!trees_ && (sorted_.size() == kMostMembers || !fits(number))) hand_over();
    if (trees_) return trees_->add(order, number);
    const Entry entry{to_real(number), order, number.kind() == Value::Kind::real};
    // Equal numbers rank oldest first.
    sorted_.insert(place_of(entry.number, std::less_equal()), entry);
    return true;
  }

  void remove(std::uint64_t order, const Value& value) override {
    if (trees_) return trees_->remove(order, value);
    const Value number = to_number(value);
    if (number.is_null()) return;
    auto entry = place_of(to_real(number), std::less());
    while (entry->order != order) ++entry;
    sorted_.erase(entry);
  }

  void prepare_for(const Value& /*value*/) const override {
    constexpr std::size_t kMostBytes = 24 * kCacheLineBytes;
    prefetch_bytes(sorted_.data(), std::min((sorted_.size() + 1) * sizeof(Entry), kMostBytes));
  }

  void clear() override {
    sorted_.clear();
    trees_.reset();
  }

  Value result(Context& context) const override {
    if (trees_) return trees_->result(context);
    return sorted_.empty() ? Value() : sorted_[nearest_rank(percent_, sorted_.size()) - 1].value();
  }

 private:
  static constexpr std::size_t kMostMembers = 512;

  struct Entry {
    double number = 0;
    std::uint64_t order : 63 = 0;
    bool is_real : 1 = false;

    Value value() const {
      return is_real ? Value::of_real(number) : Value::of_integer(static_cast<std::int64_t>(number));
    }
  };

  static bool fits(const Value& number) {
    return number.kind() == Value::Kind::real || std::abs(to_real(number)) < 0x1p53;
  }

  /// The first entry for whose number `precedes` does not hold.
  template <class Precedes>
  std::vector<Entry>::iterator place_of(double number, Precedes precedes) {
    const std::size_t place = partition_point_branchless<Entry>(
        sorted_, [&](const Entry& entry) { return precedes(entry.number, number); });
    return sorted_.begin() + static_cast<std::ptrdiff_t>(place);
  }

  void hand_over() {
    trees_ = make_percentile_accumulator(percent_, Removal::any_order);
    std::ranges::sort(sorted_, {}, [](const Entry& entry) -> std::uint64_t { return entry.order; });
    for (const Entry& entry : std::exchange(sorted_, {})) trees_->add(entry.order, entry.value());
  }

  double percent_;
  std::vector<Entry> sorted_;
  std::unique_ptr<Accumulator> trees_;
};

}  // namespace

std::unique_ptr<Accumulator> make_small_percentile_accumulator(double percent) {
  return std::make_unique<SmallPercentile>(percent);
}

}  // namespace weir
