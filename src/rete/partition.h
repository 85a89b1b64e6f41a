#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "rete/actions.h"
#include "rete/agenda.h"
#include "rete/chronicle.h"
#include "rete/derivations.h"
#include "rete/entities.h"
#include "rete/matches.h"
#include "rete/memory_limit.h"
#include "rete/rule_errors.h"
#include "rete/shard.h"
#include "rete/tallies.h"
#include "rete/tokens.h"
#include "rete/waits.h"
#include "rete/walker.h"
#include "rete/windows.h"

namespace weir {

struct RuleCounters {
  Counter firings;
  RuleErrors errors;
  Counter suppressed;
  Counter shed;
};

struct NodeCounters {
  Counter bytes;
  Counter waits;
};

/// An event that this shard inserted for itself.
struct Inserted {
  const Effect* effect = nullptr;
  std::uint32_t cascade = kNoId;
};

/// All that a shard holds. Its parts reach each other through it.
struct Partition {
  Partition(const Network& compiled, const AlphaNetworks& alpha_networks, const ShardOptions& shard_options);
  ~Partition();

  bool holds(const Node& node) const { return node.stage == options.stage; }

  /// Whether none of a node's rules may act on the object in hand.
  bool is_barred(const Node& node) const {
    return barred != nullptr && std::ranges::all_of(node.rules, [&](RuleId rule) { return (*barred)[rule]; });
  }

  /// Charges the errors since the last call to these rules.
  void note_errors(std::span<const RuleId> rules) {
    if (context.errors == 0) [[likely]]
      return;
    for (const RuleId rule : rules) rule_counters[rule].errors.add(context.errors, context.last_error);
    context.errors = 0;
  }

  const Network& network;
  const AlphaNetworks& alpha;
  ShardOptions options;
  std::vector<RuleCounters> rule_counters;
  std::vector<NodeCounters> node_counters;
  Counter stale_writes;
  Counter refused_keys;
  bool is_provisional = false;                ///< As the batch in hand.
  const std::vector<bool>* barred = nullptr;  ///< As the slice in hand.

  // The match in hand.
  Arena scratch;  ///< Reset at each step and after each firing.
  std::vector<Value> registers;
  std::vector<Age> ages;
  Context context;  ///< Its `now` is the clock.

  Timers timers;
  MemoryLimit memory_limit{*this};
  Chronicle chronicle;
  std::deque<Inserted> inserted;
  std::vector<std::unique_ptr<Store>> stores;  ///< Null for those of other stages.
  Windows windows;
  Entities entities;
  Walker walker;
  Waits waits;
  Tallies tallies;
  Agenda agenda;
  Actions actions;
  Matches matches;
  Derivations derivations;
  Tokens tokens;
};

/// One `State(partition, node)` for each of the shard's nodes that is `wanted`, by id.
template <class State, class Wanted>
std::vector<std::unique_ptr<State>> make_node_states(Partition& partition, Wanted wanted) {
  std::vector<std::unique_ptr<State>> states(partition.network.nodes.size());
  for (const Node& node : partition.network.nodes) {
    if (partition.holds(node) && wanted(node)) states[node.id] = std::make_unique<State>(partition, node);
  }
  return states;
}

}  // namespace weir
