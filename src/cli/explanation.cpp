#include "cli/explanation.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "cli/spelling.h"
#include "cli/wording.h"
#include "core/time_text.h"
#include "rete/item.h"

namespace weir {
namespace {

std::string spell(const Expr& expr, const Rule& rule) {
  return spell_expression(expr, rule, [&](std::size_t condition) { return rule.conditions[condition].as; });
}

std::string spell(std::span<const ExprPtr> expressions, const Rule& rule) {
  std::string text;
  for (const ExprPtr& expr : expressions) text.append(text.empty() ? "" : ", ").append(spell(*expr, rule));
  return text;
}

std::string spell(const Placement& placement, const Rule& rule) {
  switch (placement.kind) {
    case Placement::Kind::copied:
      return "copied to every worker";
    case Placement::Kind::keyed:
      return fmt::format("split by {}{}", placement.by_element ? "each element of " : "",
                         spell(*placement.key, rule));
    case Placement::Kind::one:
      return "on one worker";
    case Placement::Kind::anywhere:
      break;
  }
  return "on the worker that has it at hand";
}

class Explainer {
 public:
  explicit Explainer(const Network& network) : network_(network), rules_(network.rules), alpha_(network) {
    for (const Type& type : rules_.types) add({.kind = "type", .label = type.name});
    note_indexes(network.input, alpha_.input, port_indexes_);
    for (TypeId type = 0; type < rules_.types.size(); ++type)
      note_indexes(network.inserted[type], alpha_.inserted[type], port_indexes_);
    for (PortId id = 0; id < network.ports.size(); ++id) {
      const Port& port = network.ports[id];
      const bool to_store = port.kind == Port::Kind::remember || port.kind == Port::Kind::remember_early ||
                            port.kind == Port::Kind::forget;
      if (port.kind != Port::Kind::write) (to_store ? store_ports_ : node_ports_).emplace(port.target, id);
    }
  }

  Explanation run() {
    for (const StoreSpec& store : network_.stores) stores_.push_back(add_store(store));
    for (TableId table = 0; table < network_.tables.size(); ++table) link_secondaries(table);
    for (const Node& node : network_.nodes) nodes_.push_back(add_node(node));
    for (const Node& node : network_.nodes) {
      if (node.terminal) add_rule(node);
    }
    note_unindexed_filters();
    return std::move(result_);
  }

 private:
  static void note_indexes(const Inlet& inlet, const AlphaNetwork& alpha,
                           std::map<std::uint32_t, std::string>& indexes) {
    for (std::uint32_t filter = 0; filter < inlet.targets.size(); ++filter)
      indexes.try_emplace(inlet.targets[filter], alpha.describe(filter));
  }

  std::size_t add(Explanation::Node node, const std::vector<RuleId>& users = {}) {
    node.id = fmt::format("n{}", result_.nodes.size());
    for (const RuleId rule : users) node.rules.push_back(rules_.rules[rule].name);
    result_.nodes.push_back(std::move(node));
    return result_.nodes.size() - 1;
  }

  /// The node that facts come from: an alpha node, or with no filter their type's.
  std::size_t add_alpha(TypeId type, const std::vector<ExprPtr>& filter, const std::string& index,
                        const Rule& rule) {
    if (filter.empty()) return type;
    const std::string label = spell(*conjunction(filter), rule);
    const auto [entry, added] =
        alphas_.try_emplace({type, signature(*conjunction(filter))}, result_.nodes.size());
    if (!added) return entry->second;
    return add({.kind = "alpha", .label = label, .index = index, .inputs = {type}});
  }

  /// A few filters are simply compared, which is no scan.
  void note_unindexed_filters() {
    constexpr std::ptrdiff_t kFew = 16;
    const auto is_unindexed = [](const Explanation::Node& node) {
      return node.kind == "alpha" && node.index.empty();
    };
    if (std::ranges::count_if(result_.nodes, is_unindexed) <= kFew) return;
    for (Explanation::Node& node : result_.nodes) {
      if (is_unindexed(node)) node.scans.push_back(fmt::format("{} is tried on every fact", node.label));
    }
  }

  void add_port_inputs(const std::multimap<std::uint32_t, PortId>& ports, std::uint32_t target,
                       const Rule& rule, Explanation::Node& node) {
    for (auto [port, end] = ports.equal_range(target); port != end; ++port) {
      const Port& inlet = network_.ports[port->second];
      node.inputs.push_back(add_alpha(inlet.type, inlet.filter, port_indexes_[port->second], rule));
    }
  }

  std::string hashed_on(const Layout& layout, const Rule& rule) const {
    if (layout.key_width == 0) return "no key";
    return fmt::format("hashed on {}{}", layout.spread ? "each element of " : "",
                       spell(std::span(layout.expressions).first(layout.key_width), rule));
  }

  std::size_t add_store(const StoreSpec& store) {
    const Rule& rule = rules_.rules[store.rules.front()];
    const Type& type = rules_.types[store.type];
    const Layout& layout = network_.layouts[store.layout];
    const auto id = static_cast<StoreId>(&store - network_.stores.data());
    Explanation::Node node{.kind = "memory", .label = type.name, .index = hashed_on(layout, rule)};
    if (type.is_entity) {
      node.retention = type.ttl
                           ? fmt::format("until deleted, or {} after a write", format_duration(*type.ttl))
                           : "until deleted";
      if (network_.tables[store.table].primary == id) node.inputs.push_back(store.type);
    } else {
      node.retention = "for " + format_duration(store.window);
      if (store.cap != 0) node.retention += fmt::format(", at most {} for each key", store.cap);
      add_port_inputs(store_ports_, id, rule, node);
    }
    const bool follows_table = type.is_entity && layout.placement.kind == Placement::Kind::copied;
    node.placement =
        spell(follows_table
                  ? network_.layouts[network_.stores[network_.tables[store.table].primary].layout].placement
                  : layout.placement,
              rule);
    return add(std::move(node), store.rules);
  }

  void link_secondaries(TableId id) {
    const TableSpec& table = network_.tables[id];
    for (std::uint32_t i = 0; i < table.secondary.targets.size(); ++i) {
      const StoreId store = table.secondary.targets[i];
      const Rule& rule = rules_.rules[network_.stores[store].rules.front()];
      const std::size_t input =
          add_alpha(table.type, table.secondary.filters[i], alpha_.tables[id].describe(i), rule);
      result_.nodes[stores_[store]].inputs.push_back(input);
    }
  }

  std::string label(const Condition& condition, const Rule& rule) const {
    std::string text = condition.reads_facts() ? rules_.types[condition.type].name : "";
    if (condition.where) text += (condition.reads_facts() ? " where " : "") + spell(*condition.where, rule);
    for (const auto& [name, expr] : condition.values)
      text += fmt::format("{}{}: {}", text.empty() ? "" : ", ", name, spell(*expr, rule));
    return text;
  }

  void note_scans(const Node& node, const Rule& rule, Explanation::Node& described) const {
    const Clause& clause = node.clause->clause;
    const auto scan = [&](const Join& join, std::string_view what) {
      if (join.residual.empty()) return;
      described.scans.push_back(fmt::format("{} is tried on every {}{}",
                                            spell(*conjunction(join.residual), rule), what,
                                            join.keys.empty() ? "" : " with that key"));
    };
    const StoreId store = node.probe.store;
    const bool finds_one = store != kNoId && network_.stores[store].table != kNoId &&
                           network_.tables[network_.stores[store].table].primary == store;
    if (store != kNoId && !finds_one) scan(clause.join, "stored fact");
    if (node.next) scan(clause.join, "wait");
    if (clause.since) scan(*clause.since, "`since` event");
    if (clause.until) scan(*clause.until, "wait");
    if (node.kind != Node::Kind::aggregate) return;
    if (node.next) described.scans.emplace_back("each event is added to every wait with its key");
    if (node.by_width > 0 && node.parent != kNoId)
      described.scans.emplace_back("each match goes through every group with its key");
    if (store == kNoId) return;
    if (!node.incremental) described.scans.emplace_back("its members are read again for each match");
    for (const Result& result : node.results) {
      if (node.incremental && result.function == AggregateFunction::collect && !result.deferred) {
        described.scans.push_back(fmt::format("the list {} is built for each match", result.name));
      }
    }
  }

  std::size_t add_node(const Node& node) {
    static constexpr std::array kKinds{"trigger",   "every", "match", "exists", "not",
                                       "aggregate", "test",  "let",   "each",   "terminal"};
    const Rule& rule = rules_.rules[node.rules.front()];
    Explanation::Node described{.kind = kKinds.at(std::to_underlying(node.kind)), .label = rule.name};
    if (node.parent != kNoId) described.inputs.push_back(nodes_[node.parent]);
    if (node.terminal) return add(std::move(described), node.rules);

    const Condition& condition = node.clause->clause.condition;
    described.label = label(condition, rule);
    add_port_inputs(node_ports_, node.id, rule, described);
    if (node.probe.store != kNoId) described.inputs.push_back(stores_[node.probe.store]);
    if (node.since) described.inputs.push_back(stores_[node.since->store]);
    if (condition.reads_facts()) described.placement = spell(node.clause->facts, rule);
    if (condition.every)
      described.retention =
          fmt::format("each group's values, for windows of {}", format_duration(*condition.every));
    if (condition.next) {
      const bool is_fixed = condition.next->op == Op::constant;
      described.index = "waits: " + hashed_on(network_.layouts[node.layout], rule);
      described.retention =
          "waits for up to " + (is_fixed ? format_duration(to_duration(condition.next->value()).value_or(0))
                                         : spell(*condition.next, rule));
    }
    note_scans(node, rule, described);
    return add(std::move(described), node.rules);
  }

  void add_rule(const Node& terminal) {
    const Rule& rule = *terminal.terminal->rule;
    const RulePlan& plan = network_.plan.rules[terminal.terminal->id];
    Explanation::Rule described{
        .name = rule.name,
        .position = rule.position,
        .kind = rule.trigger ? "event rule" : (rule.is_definition() ? "definition" : "state rule"),
        .stage = terminal.stage,
        .split = plan.split,
        .workers = "on one worker, because " + plan.reason};
    if (plan.split) {
      const auto keyed = std::ranges::find(plan.clauses, Placement::Kind::keyed,
                                           [](const ClausePlan& clause) { return clause.facts.kind; });
      described.workers =
          keyed == plan.clauses.end()
              ? "on all workers, as each event is matched alone"
              : fmt::format("on all workers, with {} {}", rules_.types[keyed->clause.condition.type].name,
                            spell(keyed->facts, rule));
    }
    for (NodeId id = terminal.parent; id != kNoId; id = network_.nodes[id].parent)
      described.nodes.push_back(nodes_[id]);
    std::ranges::reverse(described.nodes);
    result_.rules.push_back(std::move(described));
  }

  const Network& network_;
  const CheckedRules& rules_;
  AlphaNetworks alpha_;
  std::map<PortId, std::string> port_indexes_;
  std::multimap<StoreId, PortId> store_ports_;
  std::multimap<NodeId, PortId> node_ports_;
  std::map<std::pair<TypeId, std::string>, std::size_t> alphas_;
  std::vector<std::size_t> stores_;  ///< The index in the result of each store,
  std::vector<std::size_t> nodes_;   ///< and of each node.
  Explanation result_;
};

}  // namespace

Explanation explain(const Rules& rules) { return Explainer(rules.network()).run(); }

}  // namespace weir
