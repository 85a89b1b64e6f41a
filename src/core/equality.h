#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdint>
#include <span>

#include "core/value.h"

// The one equality, which serves `==`, `in`, keys, groups, indexes and sharding: 7, 7.0 and '7' are equal,
// lists are equal by element, and maps in any order. Here null equals null: callers decide what null joins.

namespace weir {

namespace detail {
/// Differs from process to process, so that input cannot be crafted to collide.
extern const std::uint64_t hash_seed;

bool equal_in_full(const Value& left, const Value& right);
std::uint64_t hash_in_full(const Value& value);

[[gnu::always_inline]] inline std::uint64_t hash_bits(std::uint64_t low, std::uint64_t high) {
  const std::array words{low, high};
  return XXH3_64bits_withSeed(words.data(), sizeof words, hash_seed);
}
}  // namespace detail

/// Whether the value is the only spelling among those for which this holds: two such are equal only if
/// their bits are.
inline bool is_canonical(const Value& value) {
  if (value.kind() == Value::Kind::short_text) return (value.low_bits() & 0xff) > '9';
  return value.kind() <= Value::Kind::large;
}

inline bool equal(const Value& left, const Value& right) {
  if (left.same_bits(right)) return true;
  if (left.kind() == right.kind() && left.kind() != Value::Kind::real && !left.borrows()) return false;
  return detail::equal_in_full(left, right);
}

/// Equal values have equal hashes. It holds within one process, and no result may depend on it.
[[gnu::always_inline]] inline std::uint64_t hash(const Value& value) {
  return is_canonical(value) ? detail::hash_bits(value.low_bits(), value.high_bits())
                             : detail::hash_in_full(value);
}

inline bool equal_keys(const Value* left, const Value* right, std::size_t width) {
  for (std::size_t i = 0; i < width; ++i) {
    if (!equal(left[i], right[i])) return false;
  }
  return true;
}

inline std::uint64_t hash_key(const Value* key, std::size_t width) {
  if (width == 0) return 0;
  std::uint64_t result = hash(key[0]);
  for (std::size_t i = 1; i < width; ++i) result = detail::hash_bits(result, hash(key[i]));
  return result;
}

/// For hash containers.
struct ValueHash {
  std::size_t operator()(const Value& value) const { return hash(value); }
};
struct ValueEqual {
  bool operator()(const Value& left, const Value& right) const { return equal(left, right); }
};

}  // namespace weir
