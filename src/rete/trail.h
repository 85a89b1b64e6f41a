#pragma once

#include <functional>

#include "rete/index.h"

namespace weir {

/// The way from a key's hash to the memory that its turn will touch. Each step is a cache miss that needs the
/// one before: the bucket, its newest row, what that points to, and what that points to.
/// Nothing is kept between steps, since the row may be gone by the next.
struct Trail {
  static constexpr unsigned kSteps = 4;
  /// Takes the last two steps. `columns` are those of a row that will come or go, or null.
  using Follow = std::function<void(Row& newest, bool is_last, const Value* columns)>;

  const Index* index = nullptr;
  const RowPool* rows = nullptr;
  Follow follow;

  template <unsigned Step>
  [[gnu::always_inline]] void fetch(KeyHash hash, const Value* columns) const {
    if ((Step > 1 && !follow) || !rows->is_large()) return;
    if constexpr (Step == 0) {
      index->prefetch_bucket(hash);
    } else if (Row* const row = index->guess(hash)) {
      Step == 1 ? rows->prefetch(*row) : follow(*row, Step + 1 == kSteps, columns);
    }
  }
};

}  // namespace weir
