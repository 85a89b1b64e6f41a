#include "core/equality.h"

#include <algorithm>
#include <random>
#include <vector>

#include "core/json.h"
#include "core/number.h"

namespace weir {
namespace {

using Kind = Value::Kind;

constexpr std::size_t kLongestInteger = 20;
constexpr std::size_t kLongestUnsortedMap = 16;

std::uint64_t random_seed() {
  std::random_device device;
  return std::uint64_t{device()} << 32 | device();
}

bool is_plain_integer(std::string_view text) {
  if (text == "0") return true;
  if (text.starts_with('-')) text.remove_prefix(1);
  return !text.empty() && text.size() <= kLongestInteger && text[0] != '0' &&
         std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

/// The integer that the value equals, or else the value.
Value canonical(const Value& value) {
  if (value.kind() == Kind::real) {
    if (const Value whole = to_whole(value); !whole.is_null()) return whole;
  } else if (value.is_text() && is_plain_integer(value.text())) {
    if (const Value number = parse_number(value.text()); number.kind() != Kind::real) return number;
  }
  return value;
}

bool equal_members(const Member& left, const Member& right) {
  return left.key.text() == right.key.text() && equal(left.value, right.value);
}

std::vector<Member> sorted_by_key(std::span<const Member> members) {
  std::vector sorted(std::from_range, members);
  std::ranges::sort(sorted, {}, [](const Member& member) { return member.key.text(); });
  return sorted;
}

bool equal_maps(std::span<const Member> left, std::span<const Member> right) {
  if (left.size() != right.size()) return false;
  if (left.size() > kLongestUnsortedMap)
    return std::ranges::equal(sorted_by_key(left), sorted_by_key(right), equal_members);
  return std::ranges::all_of(left, [&](const Member& member) {
    return std::ranges::any_of(right, [&](const Member& other) { return equal_members(member, other); });
  });
}

}  // namespace

const std::uint64_t detail::hash_seed = random_seed();

bool detail::equal_in_full(const Value& left, const Value& right) {
  if (left.is_text() && right.is_text()) return left.text() == right.text();
  if (left.is_list() && right.is_list()) return std::ranges::equal(left.list(), right.list(), ValueEqual());
  if (!is_object(left) || !is_object(right)) return canonical(left).same_bits(canonical(right));
  Arena arena;
  return equal_maps(expand(left, arena).map(), expand(right, arena).map());
}

std::uint64_t detail::hash_in_full(const Value& value) {
  if (value.is_list())
    return hash_bits(hash_key(value.list().data(), value.list().size()), value.high_bits());
  if (is_object(value)) {
    Arena arena;
    std::uint64_t sum = 0;
    for (const auto& [key, item] : expand(value, arena).map()) sum += hash_bits(hash(key), hash(item));
    return sum;
  }
  const Value scalar = canonical(value);
  if (scalar.borrows()) return XXH3_64bits_withSeed(scalar.text().data(), scalar.text().size(), hash_seed);
  return hash_bits(scalar.low_bits(), scalar.high_bits());
}

}  // namespace weir
