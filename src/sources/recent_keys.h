#pragma once

#include <absl/container/flat_hash_map.h>
#include <xxhash.h>

#include <array>
#include <deque>
#include <memory>
#include <string_view>
#include <utility>

#include "weir/time.h"

namespace weir {

/// The Idempotency-Keys of the last ten minutes. They are kept as hashes, so each takes the same room.
class RecentKeys {
 public:
  using Key = std::pair<std::uint64_t, std::uint64_t>;
  static constexpr Duration kLifetime = 10 * kMinute;

  /// Keys with the times when they were added, oldest first. A copy shares its pages, so it is quick. It is
  /// only for reading, which any thread may do, since an entry is never written twice.
  class Queue {
   public:
    using Entry = std::pair<Key, Time>;

    std::size_t size() const { return end_ - begin_; }
    const Entry& front() const { return at(begin_); }

    void push_back(const Entry& entry) {
      if (end_ % kPageEntries == 0) pages_.push_back(std::make_shared<Page>());
      (*pages_.back())[end_++ % kPageEntries] = entry;
    }

    void pop_front() {
      if (++begin_ < kPageEntries) return;
      pages_.pop_front();
      begin_ = 0;
      end_ -= kPageEntries;
    }

    void for_each(const auto& visit) const {
      for (std::size_t i = begin_; i < end_; ++i) visit(at(i).first, at(i).second);
    }

   private:
    static constexpr std::size_t kPageEntries = 2048;
    using Page = std::array<Entry, kPageEntries>;

    const Entry& at(std::size_t i) const { return (*pages_[i / kPageEntries])[i % kPageEntries]; }

    std::deque<std::shared_ptr<Page>> pages_;
    std::size_t begin_ = 0;
    std::size_t end_ = 0;
  };

  explicit RecentKeys(std::size_t capacity) : capacity_(capacity) {}

  static Key key_of(std::string_view text) {
    const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
    return {hash.low64, hash.high64};
  }

  bool contains(const Key& key, Time now) {
    expire(now);
    const auto found = keys_.find(key);
    return found != keys_.end() && now - found->second <= kLifetime;
  }

  /// For a key that it does not contain. False if the oldest had to be forgotten early.
  [[nodiscard]] bool add(const Key& key, Time now) {
    expire(now);
    const bool has_room = by_age_.size() < capacity_;
    if (!has_room) forget_oldest();
    keys_[key] = now;
    by_age_.push_back({key, now});
    return has_room;
  }

  const Queue& by_age() const { return by_age_; }

 private:
  /// A few at a time: a million at once would hold up the input.
  void expire(Time now) {
    for (int left = 256; left > 0 && by_age_.size() > 0 && now - by_age_.front().second > kLifetime; --left)
      forget_oldest();
  }

  void forget_oldest() {
    const auto& [key, added] = by_age_.front();
    if (const auto found = keys_.find(key); found != keys_.end() && found->second == added)
      keys_.erase(found);
    by_age_.pop_front();
  }

  std::size_t capacity_;
  absl::flat_hash_map<Key, Time> keys_;  ///< When each was last added. Some may have expired.
  Queue by_age_;
};

}  // namespace weir
