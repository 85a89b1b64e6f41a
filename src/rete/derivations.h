#pragma once

#include <memory>
#include <vector>

#include "rete/token.h"

namespace weir {

struct Partition;

/// Truth maintenance: keeps each derived type equal to what its definitions' matches give.
class Derivations {
 public:
  explicit Derivations(Partition& partition);
  ~Derivations();

  /// The token, which is the match in hand, has come to a definition's terminal.
  void support(Token& token);
  void withdraw(Token& token);

  /// Writes and removes the derived entities whose supports have changed.
  void settle() {
    if (has_changes_) settle_strata();
  }

  Trail trail(TableId table) const;
  /// What it keeps for the keys of a table, or null if that is not derived here. Supports count with the node
  /// that gives them.
  const Counter* bytes(TableId table) const;

  /// Takes charge of restored entities, which stay only if a match comes to support them.
  void adopt_restored();

 private:
  friend struct Support;
  struct Derived;
  struct Table;

  Derived& find_or_add(TableId table, const Value* key);
  void note_written(Derived& derived, const Value& set, std::size_t bytes);
  void touch(Derived& derived);
  void settle_strata();
  void settle(std::size_t level);

  Partition& partition_;
  std::vector<std::unique_ptr<Table>> tables_;  ///< Null for those that are not derived here.
  std::vector<std::vector<Derived*>> touched_;  ///< By stratum.
  std::vector<const Support*> winners_;
  bool has_changes_ = false;
};

}  // namespace weir
