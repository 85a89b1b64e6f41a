#include "expr/value_set.h"

#include <algorithm>
#include <stdexcept>

#include "expr/expr.h"

namespace weir {

ValueSet::ValueSet(const Value& collection) {
  if (collection.is_list()) {
    values_.reserve(collection.list().size());
    values_.insert(collection.list().begin(), collection.list().end());
  } else if (collection.kind() == Value::Kind::map) {
    values_.reserve(collection.map().size());
    for (const Member& member : collection.map()) values_.insert(member.key);
  } else {
    throw std::invalid_argument(
        "`in` needs a list or a map on its right, but this is " + to_literal(collection) +
        "; write a list in square brackets, or search text with contains(text, part)");
  }
}

bool ValueSet::contains_any(std::span<const Value> values) const {
  return std::ranges::any_of(values,
                             [this](const Value& value) { return !value.is_null() && contains(value); });
}

}  // namespace weir
