#pragma once

#include "compiler/registers.h"

namespace weir {

/// What the nodes of one rule have in common.
struct RuleContext {
  RuleId id = 0;
  const Rule& rule;
  bool among_rule_made = false;       ///< Of its events; see Port.
  std::optional<Duration> tolerance;  ///< Of its trigger; see Port.
  const NetworkOptions& options;
};

/// Fills in the node of one clause, whose place in the network is set. Gives the ports that lead to it.
std::vector<PortId> build_node(Network& network, Memories& memories, Registers& registers,
                               const RuleContext& rule, Node& node);

/// The length of a wait, or kNever if each match has its own.
Duration wait_length(const Condition& condition);

}  // namespace weir
