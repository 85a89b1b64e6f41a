#pragma once

#include <map>
#include <memory>
#include <set>

#include "compiler/catalog.h"

namespace weir {

/// How to get one column of a new memory from a row of an old one.
struct Recipe {
  Evaluator source;  ///< Over the old columns. With none, the column is null.
  bool is_row_time = false;
  Field field;  ///< What to take of `source`.

  /// `context.fact` is the old row.
  Value operator()(Context& context, Time row_time) const;
};

/// A new memory that takes the rows of an old one.
struct Heir {
  const CatalogEntry* entry = nullptr;
  std::vector<Recipe> recipes;
  std::vector<std::size_t> missing;  ///< Optional columns that have no source.
};

/// What a reload can move from one network to the next as it is, which takes no time to speak of.
struct Handover {
  std::map<const CatalogEntry*, const CatalogEntry*> moves;  ///< To the first from the second.
  std::vector<bool> is_left_out;  ///< By old memory: nothing needs its rows one by one.
};

/// The network for a rule set that takes over the state of another, and what it takes.
class Inheritance {
 public:
  /// Both rule sets must outlive it. They may be one and the same.
  Inheritance(const CheckedRules& earlier, std::vector<MemoryOutline> memories, const CheckedRules& rules);

  const Network& network() const { return *network_; }
  const std::vector<CatalogEntry>& catalog() const { return catalog_; }
  const std::vector<MemoryOutline>& earlier_memories() const { return memories_; }

  struct Division {
    std::vector<std::vector<Heir>> heirs;  ///< By old memory.
    std::vector<bool> keeps_state;         ///< By rule.
  };
  /// Who takes what has not been moved, given the rows in each old memory: what is empty lacks nothing.
  Division divide(std::span<const std::uint64_t> rows, const Handover& handover) const;
  /// `earlier` is the catalog that the old memories are of.
  Handover plan_handover(const std::vector<CatalogEntry>& earlier, bool has_stamps) const;

 private:
  /// The index of the old memory that an owner's comes from, or kNoId.
  std::uint32_t find_old(MemoryKind kind, const std::string& owner) const;
  std::uint32_t find_old(const CatalogEntry& entry, const std::vector<bool>& keeps_state) const;
  std::optional<Heir> find_heir(const MemoryOutline& old, const CatalogEntry& entry) const;
  /// Gives the rules whose memories have columns that the old ones lack.
  std::set<RuleId> build(const std::set<RuleId>& kept_apart);

  const CheckedRules& rules_;
  std::vector<MemoryOutline> memories_;
  std::map<std::pair<MemoryKind, std::string>, std::uint32_t> by_owner_;
  std::vector<const Rule*> earlier_rules_;  ///< By rule; null for one that is new or changed.
  std::vector<bool> is_unchanged_;
  std::set<RuleId> lacking_;
  std::unique_ptr<Network> network_;
  std::vector<CatalogEntry> catalog_;
};

}  // namespace weir
