#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace weir {

/// A fixed map from JSON keys to targets, in which most keys are found or ruled out by one comparison.
template <class Target>
class FieldKeys {
 public:
  FieldKeys() = default;

  explicit FieldKeys(const std::vector<std::pair<std::string, Target*>>& keys) {
    constexpr std::size_t kEntriesPerKey = 16;
    while (entries_.size() < keys.size() * kEntriesPerKey) {
      entries_.resize(entries_.size() * 2);
      --shift_;
    }
    for (const auto& [key, target] : keys) {
      std::string padded = key;
      padded.resize(key.size() + kWord);
      const std::uint64_t tag = tag_of({padded.data(), key.size()});
      std::size_t place = home(tag);
      while (entries_[place].tag != 0) place = following(place);
      entries_[place] = {tag, target, text_.size(), key.size()};
      text_ += key;
    }
  }

  /// Null if the key is not there. 8 bytes may be read from its start.
  Target* find(std::string_view key) const {
    const std::uint64_t tag = tag_of(key);
    for (std::size_t place = home(tag);; place = following(place)) {
      const Entry& entry = entries_[place];
      if (entry.tag == tag && (key.size() < kWord || has_key(entry, key))) return entry.target;
      if (entry.tag == 0) [[likely]]
        return nullptr;
    }
  }

 private:
  static constexpr std::size_t kWord = 8;
  static constexpr std::uint64_t kMixer = 0x9e3779b97f4a7c15;

  struct Entry {
    std::uint64_t tag = 0;
    Target* target = nullptr;
    std::size_t offset = 0;
    std::size_t size = 0;
  };

  static std::uint64_t word_at(const char* bytes) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes, kWord);
    return word;
  }

  /// Never 0. A short key's tag is its bytes above one set bit, so it identifies the key; a longer key's
  /// is a hash, and odd.
  static std::uint64_t tag_of(std::string_view key) {
    if (key.size() < kWord) [[likely]]
      return ((word_at(key.data()) << 1) | 1) << (63 - 8 * key.size());
    std::uint64_t hash = key.size();
    for (std::size_t i = 0; i + kWord < key.size(); i += kWord) {
      hash = (hash ^ word_at(&key[i])) * kMixer;
      hash ^= hash >> 32;
    }
    return (hash + word_at(&key[key.size() - kWord])) | 1;
  }

  bool has_key(const Entry& entry, std::string_view key) const {
    if (entry.size != key.size()) return false;
    const char* const stored = &text_[entry.offset];
    const std::size_t last = key.size() - kWord;
    for (std::size_t i = 0; i < last; i += kWord) {
      if (word_at(stored + i) != word_at(&key[i])) return false;
    }
    return word_at(stored + last) == word_at(&key[last]);
  }

  std::size_t home(std::uint64_t tag) const { return (tag * kMixer) >> shift_; }
  std::size_t following(std::size_t place) const { return (place + 1) & (entries_.size() - 1); }

  std::vector<Entry> entries_{2};
  unsigned shift_ = 63;
  std::string text_;
};

}  // namespace weir
