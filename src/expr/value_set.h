#pragma once

#include <absl/container/flat_hash_set.h>

#include "core/equality.h"

namespace weir {

/// The right side of `x in CONSTANTS`. Get it from `Constant::prepared`.
class ValueSet {
 public:
  /// The elements of a list or the keys of a map, which must outlive it. Throws std::invalid_argument.
  explicit ValueSet(const Value& collection);

  /// By the one equality; null is in a list that has null.
  bool contains(const Value& value) const { return values_.contains(value); }
  /// `value in CONSTANTS`: it is there, or it is a list and one of its elements, other than null, is.
  bool admits(const Value& value) const {
    if (contains(value)) return true;
    return value.is_list() && contains_any(value.list());
  }

 private:
  bool contains_any(std::span<const Value> values) const;

  absl::flat_hash_set<Value, ValueHash, ValueEqual> values_;
};

}  // namespace weir
