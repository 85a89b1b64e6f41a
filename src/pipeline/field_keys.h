#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <deque>
#include <string>
#include <string_view>

namespace weir {

/// A map from JSON keys to targets. Most keys are ruled out by their size and first two bytes, and most of
/// the rest are found by comparing two words.
template <class Target>
class FieldKeys {
 public:
  void add(const std::string& key, Target* target) {
    all_.emplace(key, target);
    if (key.find_first_of("\"\\") != std::string::npos) return;
    std::string plain = key + "\":";
    plain.resize(std::max(plain.size(), kHeadBytes));
    const Entry*& first = buckets_[bucket({plain.data(), key.size()})];
    Entry& entry = entries_.emplace_back(Entry{.target = target, .next = first});
    entry.chain = first == nullptr ? 1 : first->chain + 1;
    if (key.size() >= kHeadBytes) entry.whole = key;
    std::memset(entry.mask.data(), 0xff, std::min(key.size() + 1, kHeadBytes));
    for (const std::size_t i : {0, 1}) entry.head[i] = word(plain, i) & entry.mask[i];
    first = &entry;
  }

  /// Null if the key is not there.
  Target* find(std::string_view key) const {
    const auto found = all_.find(absl::string_view(key.data(), key.size()));
    return found == all_.end() ? nullptr : found->second;
  }

  /// As `find`, for a key in JSON text that has no escape and is followed by `":`. 16 bytes may be read from
  /// its start.
  [[gnu::always_inline]] Target* find_plain(std::string_view key) const {
    const Entry* const entry = buckets_[bucket(key)];
    if (entry == nullptr) return nullptr;
    if (has_head(key, *entry) && key.size() < kHeadBytes) [[likely]]
      return entry->target;
    return search(key, entry);
  }

 private:
  static constexpr std::size_t kHeadBytes = 16;
  static constexpr std::size_t kLongestChain = 4;
  static constexpr unsigned kBucketBits = 10;

  struct Entry {
    /// The start of the key and its closing quote.
    std::array<std::uint64_t, 2> head{};
    std::array<std::uint64_t, 2> mask{};
    Target* target = nullptr;
    const Entry* next = nullptr;
    std::size_t chain = 0;  ///< How many entries there are from this one on.
    std::string whole;      ///< The key, if `head` has no room for it.
  };

  /// May read past the end of the text.
  static std::uint64_t word(std::string_view text, std::size_t index) {
    std::uint64_t result = 0;
    std::memcpy(&result, text.data() + index * sizeof result, sizeof result);
    return result;
  }

  static std::uint32_t bucket(std::string_view key) {
    const auto mixed = static_cast<std::uint32_t>((word(key, 0) << 16) + key.size());
    return mixed * 0x9e3779b1 >> (32 - kBucketBits);
  }

  static bool has_head(std::string_view key, const Entry& entry) {
    return (((word(key, 0) & entry.mask[0]) ^ entry.head[0]) |
            ((word(key, 1) & entry.mask[1]) ^ entry.head[1])) == 0;
  }

  [[gnu::noinline]] Target* search(std::string_view key, const Entry* entry) const {
    if (entry->chain > kLongestChain) return find(key);
    for (; entry != nullptr; entry = entry->next) {
      if (has_head(key, *entry) && (key.size() < kHeadBytes || key == entry->whole)) return entry->target;
    }
    return nullptr;
  }

  std::array<const Entry*, 1U << kBucketBits> buckets_{};
  std::deque<Entry> entries_;
  absl::flat_hash_map<std::string, Target*> all_;
};

}  // namespace weir
