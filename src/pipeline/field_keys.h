#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <deque>
#include <string>
#include <string_view>

namespace weir {

/// A string as simdjson keeps it: its size in four bytes, its text and a NUL. 16 bytes may be read from the
/// start of the text.
class TapeString {
 public:
  explicit TapeString(const char* start) : start_(start) {}

  std::string_view text() const { return {start_ + sizeof(std::uint32_t), read<std::uint32_t>(0)}; }
  /// Counted from the size on. What follows the NUL may be anything.
  std::uint64_t word(std::size_t index) const { return read<std::uint64_t>(index * sizeof(std::uint64_t)); }

 private:
  template <class T>
  T read(std::size_t offset) const {
    T value = 0;
    std::memcpy(&value, start_ + offset, sizeof value);
    return value;
  }

  const char* start_;
};

/// A map from JSON keys to targets. Most keys are ruled out by their size and first two bytes, and most of
/// the rest are found by comparing two words.
template <class Target>
class FieldKeys {
 public:
  void add(const std::string& key, Target* target) {
    all_.emplace(key, target);
    Entry entry{.target = target, .rest = key.size() > kHeadBytes ? key.substr(kHeadBytes) : ""};
    const std::size_t head_size = std::min(key.size(), kHeadBytes);
    const auto size = static_cast<std::uint32_t>(key.size());
    std::memcpy(entry.head.data(), &size, sizeof size);
    std::memcpy(reinterpret_cast<char*>(entry.head.data()) + sizeof size, key.data(), head_size);
    std::memset(entry.mask.data(), 0xff, sizeof size + head_size);
    // The empty key's second byte lies after its NUL.
    for (std::uint64_t stray = 0; stray < (key.empty() ? 256 : 1); ++stray) {
      const Entry*& first = buckets_[bucket(entry.head[0] | stray << 40)];
      entry.next = first;
      entry.chain = first == nullptr ? 1 : first->chain + 1;
      first = &entries_.emplace_back(entry);
    }
  }

  /// Null if the key is not there.
  [[gnu::always_inline]] Target* find(TapeString key) const {
    const Entry* const entry = buckets_[bucket(key.word(0))];
    if (entry == nullptr) return nullptr;
    if (has_head(key, *entry) && entry->rest.empty()) [[likely]]
      return entry->target;
    return search(key, entry);
  }

 private:
  static constexpr std::size_t kHeadBytes = 12;
  static constexpr std::size_t kLongestChain = 4;
  static constexpr unsigned kBucketBits = 9;

  struct Entry {
    std::array<std::uint64_t, 2> head{};
    std::array<std::uint64_t, 2> mask{};
    Target* target = nullptr;
    std::string rest;
    const Entry* next = nullptr;
    std::size_t chain = 0;  ///< How many entries there are from this one on.
  };

  /// The shift drops all but the size and two bytes.
  static std::size_t bucket(std::uint64_t word) {
    return (word << 16) * 0x9e3779b97f4b >> (64 - kBucketBits);
  }

  static bool has_head(TapeString key, const Entry& entry) {
    return (key.word(0) & entry.mask[0]) == entry.head[0] && (key.word(1) & entry.mask[1]) == entry.head[1];
  }

  [[gnu::noinline]] Target* search(TapeString key, const Entry* entry) const {
    if (entry->chain > kLongestChain) {
      const auto found = all_.find(absl::string_view(key.text().data(), key.text().size()));
      return found == all_.end() ? nullptr : found->second;
    }
    for (; entry != nullptr; entry = entry->next) {
      if (has_head(key, *entry) && key.text().ends_with(entry->rest)) return entry->target;
    }
    return nullptr;
  }

  std::array<const Entry*, 1U << kBucketBits> buckets_{};
  std::deque<Entry> entries_;
  absl::flat_hash_map<std::string, Target*> all_;
};

}  // namespace weir
