#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>

#include "compiler/network.h"

namespace weir {

/// Facts that a condition asks for: those of a type that pass a join's filter, under its key.
struct Demand {
  RuleId rule = 0;  ///< kNoId for entities that no rule reads.
  TypeId type = 0;
  const Join& join;
  Placement placement;
  bool among_rule_made = false;  ///< See Port.
};

/// How a store of a Demand's facts differs from others.
struct StoreOptions {
  Duration window = 0;
  bool early = false;  ///< It takes an event before the event rules of that step run.
  std::uint32_t cap = 0;
  std::vector<ExprPtr> by;
  /// Events that empty a key. Their join's keys are in the order of the store's.
  const Demand* forget = nullptr;
  NodeId private_to = kNoId;  ///< A node that drops from it what its own `since` has put out of scope.
  std::string origin;         ///< See NetworkOptions.
};

/// Adds layouts, stores, tables and ports to a network, and shares those that are alike.
class Memories {
 public:
  explicit Memories(Network& network) : network_(network) {}

  /// A new layout whose key is the demand's and then `by`.
  LayoutId add_layout(const Demand& demand, const std::vector<ExprPtr>& by = {});
  std::uint32_t column(LayoutId layout, const ExprPtr& expr);
  /// `depth` is that of a waiting node: deeper ones go first, so that no event meets a wait that it began.
  PortId add_port(Port::Kind kind, std::uint32_t target, const Demand& demand, LayoutId layout,
                  std::optional<Duration> tolerance, std::size_t depth = 0);

  StoreId store(const Demand& demand, const StoreOptions& options);
  /// The table that holds the demand's entities.
  TableId table(RuleId rule, TypeId type, const Placement& placement);
  /// The same, if every entity that it holds on a worker is meant for that worker's matches; else kNoId.
  TableId whole_table(const Demand& demand);
  std::uint32_t statistic(StoreId store, const Aggregate& aggregate);
  /// Notes one more user of a store and of its ports.
  void share(StoreId store, RuleId rule);

  /// See NetworkOptions::keeps_entities_whole.
  void keep_entities_whole();
  /// Fixes the layouts and puts the ports in order.
  void finish();

 private:
  std::uint32_t stage_of(RuleId rule) const;
  Placement table_placement(RuleId rule, TypeId type, const Placement& wanted) const;
  void close_layouts();
  void order_ports();

  Network& network_;
  absl::flat_hash_map<std::string, std::uint32_t> known_;  ///< By signature.
  std::vector<std::size_t> port_depths_;
  absl::flat_hash_map<StoreId, std::vector<PortId>> store_ports_;
};

std::string signature(const Placement& placement);

/// Adds a rule to a list that is built in rule order.
inline void note_rule(std::vector<RuleId>& rules, RuleId rule) {
  if (rules.empty() || rules.back() != rule) rules.push_back(rule);
}

}  // namespace weir
