#include "compiler/network.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/nodes.h"
#include "compiler/slots.h"
#include "compiler/terminals.h"
#include "compiler/units.h"

namespace weir {
namespace {

std::string signature_or_none(const ExprPtr& expr) { return expr ? signature(*expr) : "-"; }

/// The same for two clauses only if one node can serve both, given the same parent.
std::string signature(const ClausePlan& plan, const Rule& rule) {
  const Condition& c = plan.clause.condition;
  std::string text =
      fmt::format("{} {} {} {} {} {} {} {} {} {}", static_cast<int>(c.kind), plan.clause.binding, c.type,
                  c.last.value_or(-1), c.every.value_or(-1), c.nearest, c.current, signature_or_none(c.where),
                  signature_or_none(c.next), signature(plan.facts));
  if (c.next) text += fmt::format(" within {}", rule.within.value_or(-1));
  if (c.since)
    text += fmt::format(" since {} {} {}", c.since->type, signature_or_none(c.since->where),
                        signature(plan.since));
  if (c.until)
    text += fmt::format(" until {} {} {}", c.until->type, signature_or_none(c.until->where),
                        signature(plan.until));
  for (const auto* named : {&c.by, &c.values}) {
    for (const auto& [name, expr] : *named)
      text += fmt::format(" {}:{}={}", name.size(), name, signature(*expr));
  }
  for (const Aggregate& value : c.compute) {
    text += fmt::format(" {}:{}={}({},{})", value.name.size(), value.name, static_cast<int>(value.function),
                        signature_or_none(value.argument), value.parameter);
  }
  return text;
}

bool sets_age(const Condition& condition) {
  return condition.kind == Condition::Kind::match || condition.kind == Condition::Kind::each ||
         !condition.by.empty() || condition.every;
}

/// A late event is still a trigger unless the rule has a window shorter than its lateness.
std::optional<Duration> trigger_tolerance(const Rule& rule) {
  std::optional<Duration> tolerance;
  const auto note = [&](Duration limit) { tolerance = std::min(limit, tolerance.value_or(kNever)); };
  for (const Condition& condition : rule.conditions) {
    if (condition.last) note(after(*condition.last, 1));
    if (condition.next) note(after(std::min(wait_length(condition), rule.within.value_or(kNever)), 1));
    if (condition.every) note(*condition.every);
  }
  return tolerance;
}

class NetworkBuilder {
 public:
  NetworkBuilder(Network& network, const NetworkOptions& options)
      : network_(network), options_(options), memories_(network), registers_(network, memories_) {}

  void build() {
    std::size_t most_nodes = 0;
    for (const RulePlan& plan : network_.plan.rules) most_nodes += plan.clauses.size() + 1;
    network_.nodes.reserve(most_nodes);  // Nodes point to their children.
    std::vector<bool> reads_inserted(network_.plan.units.size());
    for (RuleId id = 0; id < network_.rules.rules.size(); ++id) {
      for_each_type_read(network_.rules.rules[id], [&](TypeId type) {
        if (network_.plan.rule_made[type] && !network_.rules.types[type].is_entity)
          reads_inserted[network_.plan.rules[id].unit] = true;
      });
    }
    for (RuleId id = 0; id < network_.rules.rules.size(); ++id) {
      const Rule& rule = network_.rules.rules[id];
      add_rule({id, rule, reads_inserted[network_.plan.rules[id].unit], trigger_tolerance(rule), options_});
    }
    // A child is made after its parent, so this puts the deeper node first: then a fact that serves two
    // conditions of one match makes that match once.
    for (StoreSpec& store : network_.stores) std::ranges::reverse(store.successors);
    for (Node& node : network_.nodes) node.lazy = may_be_lazy(node);
    registers_.finish();
    if (options_.keeps_entities_whole) memories_.keep_entities_whole();
    memories_.finish();
    finish_inlets(network_);
    finish_terminals(network_);
  }

 private:
  /// Only where rules write entities does it pay, and only on one worker is a runaway counted the same
  /// either way. `for` and `derive` need every match at once.
  bool may_be_lazy(const Node& node) const {
    if (!node.in_state_rule || node.kind != Node::Kind::match) return false;
    if (network_.tables[network_.stores[node.probe.store].table].primary == node.probe.store) return false;
    return std::ranges::all_of(node.rules, [&](RuleId id) {
      const RulePlan& plan = network_.plan.rules[id];
      const Rule& rule = network_.rules.rules[id];
      return !plan.split && !network_.plan.units[plan.unit].written.empty() && !rule.hold &&
             !rule.is_definition();
    });
  }

  Node& add_node(const RuleContext& rule, NodeId parent) {
    Node& node = network_.nodes.emplace_back();
    node.id = static_cast<NodeId>(network_.nodes.size() - 1);
    node.parent = parent;
    node.in_state_rule = !rule.rule.trigger;
    node.stage = network_.plan.unit_of(rule.id).stage;
    if (parent != kNoId) network_.nodes[parent].children.push_back(&node);
    ports_.emplace_back();
    return node;
  }

  static std::vector<StoreId> stores_of(const Node& node) {
    std::vector<StoreId> stores;
    if (node.probe.store != kNoId) stores.push_back(node.probe.store);
    if (node.since && node.since->store != node.probe.store) stores.push_back(node.since->store);
    return stores;
  }

  void add_rule(const RuleContext& rule) {
    const RulePlan& plan = network_.plan.rules[rule.id];
    const Unit& unit = network_.plan.units[plan.unit];
    const Placement workers =
        plan.split ? Placement{} : Placement{.kind = Placement::Kind::one, .home = unit.home};
    const std::vector<Condition>& conditions = rule.rule.conditions;
    // Ages are numbered as written, so the trigger's depends on what stands above it.
    const auto age_of = [&](int binding) {
      return static_cast<std::uint32_t>(
          std::count_if(conditions.begin(), conditions.begin() + binding, sets_age));
    };
    std::string path = fmt::format("{} {} {} {} {}", unit.stage, rule.rule.trigger.has_value(),
                                   rule.among_rule_made, rule.tolerance.value_or(-1), signature(workers));
    NodeId parent = kNoId;
    for (const ClausePlan& clause : plan.clauses) {
      const Condition& condition = clause.clause.condition;
      const std::uint32_t age = sets_age(condition) ? age_of(clause.clause.binding) : kNoId;
      if (condition.last || condition.next || condition.every)
        path += " from " + options_.origin(rule.id, clause.clause.binding);
      const auto [entry, added] = shared_.try_emplace(
          fmt::format("{} {} {}", path, age, signature(clause, rule.rule)), network_.nodes.size());
      if (added) add_clause(rule, clause, add_node(rule, parent), age, workers);
      parent = entry->second;
      path = fmt::format("{}", parent);
      Node& node = network_.nodes[parent];
      node.rules.push_back(rule.id);
      for (const PortId port : ports_[parent]) network_.ports[port].rules.push_back(rule.id);
      for (const StoreId store : stores_of(node)) memories_.share(store, rule.id);
    }
    Node& terminal = add_node(rule, parent);
    terminal.kind = Node::Kind::terminal;
    terminal.rules.push_back(rule.id);
    build_terminal(network_, memories_, registers_, terminal, rule.id);
    network_.ages = std::max(network_.ages, terminal.terminal->ages);
    if (parent == kNoId) network_.roots.push_back({terminal.id, workers});
  }

  void add_clause(const RuleContext& rule, const ClausePlan& clause, Node& node, std::uint32_t age,
                  const Placement& workers) {
    node.clause = &clause;
    node.age = age;
    ports_[node.id] = build_node(network_, memories_, registers_, rule, node);
    if (!node.in_state_rule) return;
    if (node.parent == kNoId) network_.roots.push_back({node.id, workers});
    for (const StoreId store : stores_of(node)) {
      network_.stores[store].successors.push_back(node.id);
      network_.stores[store].has_watchers |= node.kind != Node::Kind::match;
    }
  }

  Network& network_;
  const NetworkOptions& options_;
  Memories memories_;
  Registers registers_;
  absl::flat_hash_map<std::string, NodeId> shared_;
  std::vector<std::vector<PortId>> ports_;  ///< By node.
};

}  // namespace

Network::Network(const CheckedRules& checked, const NetworkOptions& options)
    : rules(checked), plan(make_plan(checked)) {
  NetworkBuilder(*this, options).build();
}

}  // namespace weir
