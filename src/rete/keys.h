#pragma once

#include <algorithm>
#include <span>

#include "compiler/network.h"
#include "core/value.h"

namespace weir {

/// What `in` can find in a value, each once: a list's elements or a map's keys. Anything else but null is
/// an error.
std::span<const Value> distinct_elements(const Value& container, Context& context);

/// A hash that is the same in every process, of the plain spelling, which 7 and '7' share.
std::uint64_t lasting_digest(std::string prefix, std::span<const Value> key);

inline bool has_null(const Value* values, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    if (values[i].is_null()) return true;
  }
  return false;
}

[[gnu::always_inline]] inline Value* evaluate_all(const std::vector<Evaluator>& expressions,
                                                  Context& context) {
  auto* const values = context.arena->allocate<Value>(expressions.size());
  for (Value* next = values; const Evaluator& expression : expressions) *next++ = expression(context);
  return values;
}

/// Calls `visit` with each key that a match looks for: none if one of its values is null.
template <class Visit>
void for_each_key(const Probe& probe, Context& context, Visit visit) {
  Value* const key = evaluate_all(probe.keys, context);
  if (has_null(key, probe.keys.size())) return;
  if (!probe.spread) return void(visit(key));
  for (const Value& element : distinct_elements(key[0], context)) {
    key[0] = element;
    visit(key);
  }
}

}  // namespace weir
