#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "core/equality.h"
#include "core/json.h"
#include "core/number.h"
#include "expr/expression_limits.h"
#include "expr/operation.h"

namespace weir {
namespace {

/// Stops as soon as the budget is spent, since a list that holds one list twice can be vast at little cost.
bool fits(const Value& value, std::size_t depth, std::size_t& bytes) {
  bytes += sizeof(Value);
  if (value.kind() == Value::Kind::long_text || value.kind() == Value::Kind::json)
    bytes += value.text().size();
  if (bytes > kMaxBuiltCollectionBytes) return false;
  const auto fits_inside = [&](const Value& item) { return fits(item, depth + 1, bytes); };
  if (value.is_list()) return depth < kMaxNesting && std::ranges::all_of(value.list(), fits_inside);
  if (value.kind() != Value::Kind::map) return true;
  return depth < kMaxNesting &&
         std::ranges::all_of(
             value.map(),
             [&](const Member& member) { return fits_inside(member.key) && fits_inside(member.value); });
}

Value too_large(Context& context) {
  return count_error(context, "the list or map would be too large or too deep");
}

/// A constant map, for `map[key]`.
struct MapIndex {
  explicit MapIndex(const Value& map) {
    values.reserve(map.map().size());
    for (const auto& [key, value] : map.map()) values.emplace(key, value);
  }

  absl::flat_hash_map<Value, Value, ValueHash, ValueEqual> values;
};

Value element_at(std::span<const Value> list, const Value& key, Context& context) {
  const Value whole = to_whole(to_number(key));
  if (whole.is_null()) return count_error(context, "a list's index must be an integer");
  const WideInteger index = to_wide(whole) + (to_wide(whole) < 0 ? std::ssize(list) : 0);
  return index >= 0 && index < std::ssize(list) ? list[static_cast<std::size_t>(index)] : Value();
}

}  // namespace

Value within_limits(const Value& collection, Context& context) {
  std::size_t bytes = 0;
  return fits(collection, 1, bytes) ? collection : too_large(context);
}

Value join_lists(std::span<const Value> first, std::span<const Value> second, Context& context) {
  if (first.size_bytes() + second.size_bytes() > kMaxBuiltCollectionBytes) return too_large(context);
  auto* const items = context.arena->allocate<Value>(first.size() + second.size());
  Value* const end = std::ranges::copy(second, std::ranges::copy(first, items).out).out;
  return within_limits(Value::of_list({items, end}), context);
}

OperationPtr build_list(Operands operands) {
  return make_operation([operands = std::move(operands)](Context& context) {
    const std::span items(context.arena->allocate<Value>(operands.size()), operands.size());
    for (std::size_t i = 0; i < items.size(); ++i) items[i] = operands[i](context);
    return within_limits(Value::of_list(items), context);
  });
}

OperationPtr build_map(Operands operands) {
  return make_operation([operands = std::move(operands)](Context& context) {
    const std::span members(context.arena->allocate<Member>(operands.size() / 2), operands.size() / 2);
    for (std::size_t i = 0; i < members.size(); ++i) {
      const Value key = operands[2 * i](context);
      if (key.is_null()) return Value();
      if (key.is_list() || is_object(key)) return count_error(context, "a list or a map cannot be a key");
      members[i] = {to_text(key, *context.arena), operands[2 * i + 1](context)};
    }
    return within_limits(make_map(members), context);
  });
}

OperationPtr build_index(const Expr& expr, Operands operands) {
  if (const Expr& map = *expr.args[0]; map.op == Op::constant && map.value().kind() == Value::Kind::map) {
    return make_operation([index = prepare<MapIndex>(map), key = std::move(operands[1])](Context& context) {
      const auto found = index->values.find(key(context));
      return found == index->values.end() ? Value() : found->second;
    });
  }
  return make_operation([operands = std::move(operands)](Context& context) {
    const Value collection = operands[0](context);
    const Value key = operands[1](context);
    if (collection.is_null() || key.is_null()) return Value();
    if (collection.is_list()) return element_at(collection.list(), key, context);
    if (!is_object(collection)) return count_error(context, "only a list or a map can be indexed");
    for (const Member& member : expand(collection, *context.arena).map()) {
      if (equal(member.key, key)) return member.value;
    }
    return Value();
  });
}

}  // namespace weir
