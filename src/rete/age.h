#pragma once

#include <absl/container/inlined_vector.h>

#include <atomic>
#include <compare>
#include <cstdint>
#include <span>

namespace weir {

/// When a fact came to be, among facts that rules make on several workers. A shard knows at once how its
/// own facts follow each other. How they fall among other shards' is found when the journals are merged.
struct Stamp {
  std::atomic<std::uint32_t> owners{1};
  std::uint64_t in_shard = 0;
  std::uint64_t overall = 0;  ///< Written and read only by the merge.
};

/// A fact's place in the order of its kind: a number, or a Stamp. Ages that are compared are of one sort.
/// Like a Value it owns nothing by itself; whoever keeps one retains and releases it.
class Age {
 public:
  Age() = default;
  static Age of(std::uint64_t number) { return from_bits(number << 1); }
  static Age of(Stamp* stamp) { return from_bits(reinterpret_cast<std::uintptr_t>(stamp) | 1); }
  static Age from_bits(std::uint64_t bits) {
    Age age;
    age.bits_ = bits;
    return age;
  }

  std::uint64_t bits() const { return bits_; }
  bool is_stamp() const { return (bits_ & 1) != 0; }
  std::uint64_t in_shard() const { return is_stamp() ? stamp()->in_shard : bits_ >> 1; }
  std::uint64_t overall() const { return is_stamp() ? stamp()->overall : bits_ >> 1; }
  bool operator==(const Age&) const = default;

  Age retain() const {
    if (is_stamp()) [[unlikely]]
      stamp()->owners.fetch_add(1, std::memory_order_relaxed);
    return *this;
  }
  void release() const {
    if (is_stamp() && stamp()->owners.fetch_sub(1, std::memory_order_acq_rel) == 1) [[unlikely]]
      delete stamp();
  }

 private:
  Stamp* stamp() const { return reinterpret_cast<Stamp*>(bits_ - 1); }

  std::uint64_t bits_ = 0;
};

/// Ages that are kept.
class Ages {
 public:
  Ages() = default;
  Ages(const Ages&) = delete;
  Ages& operator=(const Ages&) = delete;
  ~Ages() { clear(); }

  void push_back(Age age) { ages_.push_back(age.retain()); }
  void assign(std::span<const Age> ages) {
    clear();
    for (const Age age : ages) push_back(age);
  }
  void clear() {
    for (const Age age : ages_) age.release();
    ages_.erase(ages_.begin(), ages_.end());
  }
  std::span<const Age> view() const { return {ages_.data(), ages_.size()}; }

 private:
  absl::InlinedVector<Age, 4> ages_;
};

/// A place on the agenda.
struct AgendaKey {
  std::int64_t priority = 0;  ///< Lowest first. Equal only within one rule.
  bool newest_first = false;
  std::span<const Age>
      ages;  ///< Fewer for a match that is not complete, which then goes before all it may become.
};

/// `Order` is Age::in_shard or Age::overall.
template <auto Order = &Age::in_shard>
std::strong_ordering compare(const AgendaKey& left, const AgendaKey& right) {
  if (left.priority != right.priority) return left.priority <=> right.priority;
  for (std::size_t i = 0; i < left.ages.size() && i < right.ages.size(); ++i) {
    const std::uint64_t a = (left.ages[i].*Order)();
    const std::uint64_t b = (right.ages[i].*Order)();
    if (a != b) return left.newest_first ? b <=> a : a <=> b;
  }
  return left.ages.size() <=> right.ages.size();
}

}  // namespace weir
