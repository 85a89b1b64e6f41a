#pragma once

#include <span>
#include <string>
#include <vector>

#include "compiler/network.h"

// What a network remembers, told in terms of rules and types, so that another network can take it over.

namespace weir {

/// The numbers are stored.
enum class MemoryKind : std::uint8_t {
  events = 0,
  entities = 1,
  deletions = 2,
  waits = 3,
  tallies = 4,
  suppressions = 5,
  matches = 6,
  warm_ups = 7,
  losses = 8,
};

struct ColumnName {
  std::string exact;
  std::string shape;  ///< Without its constants, which may be vars, and without declared types.
};

/// What a snapshot says of a memory.
struct MemoryOutline {
  MemoryKind kind = MemoryKind::events;
  /// An entity type, a rule, or what `condition_name` gives for each condition that shares it.
  std::vector<std::string> owners;
  std::vector<ColumnName> columns;
};

struct CatalogColumn {
  ExprPtr term;  ///< What it holds; null if no expression says that.
  bool is_optional = false;
};

struct CatalogEntry {
  MemoryOutline outline;
  std::vector<CatalogColumn> columns;
  std::uint32_t target = 0;  ///< A store, a table or a node.
  std::uint32_t stage = 0;
  std::vector<RuleId> rules;  ///< Those of the owners, if these are no type.
  bool is_saved = true;       ///< Of the tables of one type, only the first is.
  /// Which workers have a row. `anywhere` means that it does not matter.
  Placement::Kind placement = Placement::Kind::copied;
  std::uint32_t home = 0;
  Evaluator key;  ///< Of a keyed placement, over the columns.
  /// The same for two memories only if their rows lie alike, on the same workers, so that one can be moved to
  /// the other as it is. Empty if its rows point into their network.
  std::string form;
  bool may_hold_stamps = false;  ///< Its rules read facts that rules make.
};

/// The network must keep its entities whole.
std::vector<CatalogEntry> make_catalog(const Network& network);

std::string condition_name(const Rule& rule, int binding, bool is_since = false);
ColumnName column_name(const ExprPtr& term);
/// The index of the column with this exact name, or kNoId.
std::uint32_t find_column(std::span<const ColumnName> columns, const ExprPtr& term);
Evaluator column_reader(std::uint32_t column);
/// Reads a term from its own column, or else works it out from others. None if neither can be done.
Evaluator read_from_columns(std::span<const ColumnName> columns, const ExprPtr& term);

}  // namespace weir
