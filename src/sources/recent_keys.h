#pragma once

#include <absl/container/flat_hash_set.h>
#include <xxhash.h>

#include <deque>
#include <string_view>
#include <utility>

#include "weir/time.h"

namespace weir {

/// The Idempotency-Keys of the last ten minutes. They are kept as hashes, so each takes the same room.
class RecentKeys {
 public:
  using Key = std::pair<std::uint64_t, std::uint64_t>;
  static constexpr Duration kLifetime = 10 * kMinute;

  explicit RecentKeys(std::size_t capacity) : capacity_(capacity) {}

  static Key key_of(std::string_view text) {
    const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
    return {hash.low64, hash.high64};
  }

  bool contains(const Key& key, Time now) {
    expire(now);
    return keys_.contains(key);
  }

  /// For a key that it does not contain. False if the oldest had to be forgotten early.
  [[nodiscard]] bool add(const Key& key, Time now) {
    expire(now);
    const bool has_room = keys_.size() < capacity_;
    if (!has_room) forget_oldest();
    keys_.insert(key);
    by_age_.emplace_back(key, now);
    return has_room;
  }

  /// Each with the time when it was added, oldest first.
  const std::deque<std::pair<Key, Time>>& by_age() const { return by_age_; }

 private:
  void expire(Time now) {
    while (!by_age_.empty() && now - by_age_.front().second > kLifetime) forget_oldest();
  }

  void forget_oldest() {
    keys_.erase(by_age_.front().first);
    by_age_.pop_front();
  }

  std::size_t capacity_;
  absl::flat_hash_set<Key> keys_;
  std::deque<std::pair<Key, Time>> by_age_;
};

}  // namespace weir
