#pragma once

#include <cstdint>
#include <span>

#include "core/equality.h"
#include "rete/row.h"

namespace weir {

using KeyHash = std::uint32_t;

/// The rows that have one key.
struct Bucket {
  Row* newest = nullptr;
  KeyHash hash = 0;
  std::uint32_t size : 31 = 0;
  std::uint32_t marked : 1 = 0;  ///< For the index's owner.

  /// Calls `visit` while it returns true. It may take the row in hand out of the index, and no other.
  template <class Visit>
  void newest_first(Visit visit) const {
    walk<&Row::older>(newest, visit);
  }
  template <class Visit>
  void oldest_first(Visit visit) const {
    walk<&Row::newer>(newest->newer, visit);
  }

 private:
  template <auto Next, class Visit>
  void walk(Row* row, Visit visit) const {
    for (std::uint32_t left = size; left > 0; --left) {
      if (!visit(*std::exchange(row, row->*Next))) return;
    }
  }
};

/// A hash table from the first values of rows to their bucket. It does not own the rows. It is ours because
/// a lookup is two cache misses, the bucket and the row, and a batch must be able to fetch both ahead.
class Index {
 public:
  Index(std::uint32_t key_width, Counter& bytes) : key_width_(key_width), bytes_(bytes) { resize(kSmallest); }

  [[gnu::always_inline]] KeyHash hash_of(const Value* key) const {
    return static_cast<KeyHash>(key_width_ == 1 ? hash(*key) : hash_key(key, key_width_));
  }
  bool empty() const { return used_ == 0; }
  /// Its own part of the bytes that it counts. Any thread may ask.
  std::uint64_t bucket_bytes() const { return bucket_bytes_.get(); }

  /// Null if there is none. A bucket moves when the index changes.
  Bucket* find(const Value* key, KeyHash hash) {
    Bucket& bucket = probe(key, hash);
    return bucket.newest == nullptr ? nullptr : &bucket;
  }
  Bucket* find(const Value* key) { return empty() ? nullptr : find(key, hash_of(key)); }
  /// The newest row of a key, or null.
  Row* newest(const Value* key, KeyHash hash) { return probe(key, hash).newest; }
  Row* newest(const Value* key) { return empty() ? nullptr : newest(key, hash_of(key)); }

  // These two give the row's bucket as it is afterwards, even if that is empty and so no longer in the index.
  // They work on a copy: to read a bucket just after changing a part would wait for the stores to other rows.

  /// The row becomes the newest of its key.
  Bucket insert(Row& row, KeyHash hash) {
    if (used_ >= most_used_) [[unlikely]]
      grow();
    Bucket& place = probe(row.values(), hash);
    Row* const older = place.newest;
    const Bucket bucket{&row, hash, place.size + 1U, place.marked};
    if (older == nullptr) {
      ++used_;
      row.older = row.newer = &row;
    } else {
      Row* const oldest = older->newer;
      row.older = older;
      row.newer = oldest;
      older->newer = oldest->older = &row;
    }
    place = bucket;
    return bucket;
  }
  Bucket insert(Row& row) { return insert(row, hash_of(row.values())); }

  Bucket erase(Row& row, KeyHash hash) {
    Bucket& place = bucket_of(row, hash);
    const Bucket bucket{place.newest == &row ? row.older : place.newest, hash, place.size - 1U, place.marked};
    row.older->newer = row.newer;
    row.newer->older = row.older;
    if (bucket.size == 0) {
      vacate(place);
    } else {
      place = bucket;
    }
    return bucket;
  }
  Bucket erase(Row& row) { return erase(row, hash_of(row.values())); }

  /// `visit` must not change the index.
  template <class Visit>
  void for_each_bucket(Visit visit) const {
    for (const Bucket& bucket : std::span(buckets_, capacity_)) {
      if (bucket.newest != nullptr) visit(bucket);
    }
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for_each_bucket([&](const Bucket& bucket) {
      __builtin_prefetch(std::min<const Bucket*>(&bucket + kRowsAhead, buckets_ + capacity_ - 1)->newest);
      bucket.oldest_first([&](Row& row) { return visit(row), true; });
    });
  }

  void swap(Index& other) noexcept;
  /// Makes room for this many keys.
  void reserve(std::size_t keys);
  /// Gives back what was reserved and is far from needed.
  void fit();

  /// Empties the index, and hands over each row.
  template <class Take>
  void drain(Take take) {
    for_each(take);
    clear();
  }
  void clear() {
    used_ = 0;
    resize(kSmallest);
  }

  void prefetch_bucket(KeyHash hash) const {
    const Bucket* const bucket = &buckets_[home(hash)];
    prefetch(bucket);
    prefetch(bucket + 3);
  }
  /// The newest row of a key with this hash, or null if there is none near its home. It reads no row, and has
  /// no branch to be guessed wrong.
  Row* guess(KeyHash hash) const {
    const Bucket* bucket = &buckets_[home(hash)];
    const Bucket* const last = &buckets_[capacity_ - 1];
    for (int tries = 0; tries < 3; ++tries) bucket += (bucket->hash != hash) & (bucket != last);
    return bucket->hash == hash ? bucket->newest : nullptr;
  }

 private:
  static constexpr std::size_t kSmallest = 4;
  static constexpr std::size_t kRowsAhead = 16;

  std::size_t home(KeyHash hash) const { return (hash * capacity_) >> 32; }
  std::size_t following(std::size_t i) const { return i + 1 == capacity_ ? 0 : i + 1; }

  /// The key's bucket, or the free one where it would go.
  Bucket& probe(const Value* key, KeyHash hash) {
    for (std::size_t i = home(hash);; i = following(i)) {
      Bucket& bucket = buckets_[i];
      if (bucket.newest == nullptr) return bucket;
      if (bucket.hash == hash && equal_keys(bucket.newest->values(), key, key_width_)) return bucket;
    }
  }

  /// The bucket of a key's oldest row, which is the one that expires, is known without reading another.
  Bucket& bucket_of(const Row& row, KeyHash hash) {
    for (std::size_t i = home(hash);; i = following(i)) {
      Bucket& bucket = buckets_[i];
      if (bucket.newest == row.older) return bucket;
      if (bucket.hash == hash && equal_keys(bucket.newest->values(), row.values(), key_width_)) return bucket;
    }
  }

  void vacate(Bucket& bucket);
  void grow();
  void resize(std::size_t capacity);

  Pages pages_;
  Bucket* buckets_ = nullptr;
  std::size_t capacity_ = 0;
  std::size_t used_ = 0;
  std::size_t most_used_ = 0;
  std::uint32_t key_width_;
  Counter& bytes_;
  Counter bucket_bytes_;
};

}  // namespace weir
