#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/checked_rules.h"

namespace weir {

/// A test that a hash index can serve.
struct Equality {
  ExprPtr left;   ///< Reads only earlier bindings.
  ExprPtr right;  ///< Reads only the fact in hand.
  ExprPtr test;   ///< As written.
};

/// A `where`, sorted by what each of its parts reads.
struct Join {
  /// Which side of the first key is a list, any element of which may match: that key is an `in`.
  enum class Spread : std::uint8_t { none, left, right };

  std::vector<ExprPtr> filter;  ///< Tests of the fact alone, for the alpha network.
  std::vector<Equality> keys;
  Spread spread = Spread::none;
  std::vector<ExprPtr> residual;

  bool is_spread(std::size_t key, Spread side) const { return key == 0 && spread == side; }
};

/// A condition as the network runs it.
struct Clause {
  static constexpr int kUnbound = -3;

  Condition condition;
  int binding = kUnbound;  ///< How references name it: its index in the rule as written.
  Join join;
  std::optional<Join> since;
  std::optional<Join> until;
};

/// A rule's conditions in the order that they run: the trigger first, and each test where an index can use
/// it.
std::vector<Clause> make_clauses(const Rule& rule);

/// The expression with references to one binding turned to another.
ExprPtr rebind(const ExprPtr& expr, int from, int to);
/// Whether it reads `binding`, and no other binding nor the clock.
bool reads_only(const Expr& expr, int binding);

}  // namespace weir
