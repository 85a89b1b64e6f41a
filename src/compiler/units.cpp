#include "compiler/units.h"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/strong_components.hpp>

#include <algorithm>

namespace weir {
namespace {

using Graph = boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS>;

/// Vertices are the rules, then the types, then the groups. An edge says that its start must not run later
/// than its end, so edges both ways tie two vertices into one unit.
Graph dependencies(const CheckedRules& rules, const std::vector<bool>& written) {
  Graph graph(rules.rules.size() + rules.types.size());
  std::map<std::string, std::size_t> groups;
  const auto tie = [&](std::size_t a, std::size_t b) {
    boost::add_edge(a, b, graph);
    boost::add_edge(b, a, graph);
  };
  for (RuleId id = 0; id < rules.rules.size(); ++id) {
    const Rule& rule = rules.rules[id];
    const auto link = [&](TypeId type, bool writes) {
      const std::size_t vertex = rules.rules.size() + type;
      if (rules.types[type].is_entity) {
        tie(id, vertex);
      } else {
        boost::add_edge(writes ? id : vertex, writes ? vertex : id, graph);
      }
    };
    for_each_type_read(rule, [&](TypeId type) {
      if (written[type]) link(type, false);
    });
    for_each_write(rule, [&](const Action& action) { link(action.type, true); });
    if (!rule.group.empty()) {
      if (!groups.contains(rule.group)) groups[rule.group] = boost::add_vertex(graph);
      tie(id, groups[rule.group]);
    }
  }
  return graph;
}

bool is_stateless(const Rule& rule, const std::vector<bool>& written) {
  if (!rule.trigger || rule.suppress) return false;
  const Condition& trigger = rule.conditions[*rule.trigger];
  bool writes = false;
  for_each_write(rule, [&](const Action&) { writes = true; });
  return !writes && !trigger.every && !written[trigger.type] &&
         std::ranges::count_if(rule.conditions, &Condition::reads_facts) == 1;
}

}  // namespace

std::vector<Unit> make_units(const CheckedRules& rules) {
  std::vector<bool> written(rules.types.size());
  for (const Rule& rule : rules.rules)
    for_each_write(rule, [&](const Action& action) { written[action.type] = true; });

  const Graph graph = dependencies(rules, written);
  std::vector<std::size_t> component(boost::num_vertices(graph));
  const std::size_t components = boost::strong_components(graph, component.data());
  std::vector<std::vector<std::size_t>> vertices(components);
  for (std::size_t vertex = 0; vertex < component.size(); ++vertex)
    vertices[component[vertex]].push_back(vertex);

  // Tarjan's algorithm numbers a component after all that it leads to.
  std::vector<std::uint32_t> stage(components, Plan::kStatelessStage + 1);
  std::vector<Unit> units;
  for (std::size_t index = components; index-- > 0;) {
    Unit unit{.stage = stage[index]};
    for (const std::size_t vertex : vertices[index]) {
      if (vertex < rules.rules.size()) unit.rules.push_back(static_cast<RuleId>(vertex));
    }
    for (const std::size_t vertex : vertices[index]) {
      for (const std::size_t next : boost::make_iterator_range(boost::adjacent_vertices(vertex, graph))) {
        stage[component[next]] = std::max(stage[component[next]], unit.stage + (unit.rules.empty() ? 0 : 1));
      }
    }
    if (std::ranges::all_of(unit.rules, [&](RuleId id) { return is_stateless(rules.rules[id], written); })) {
      unit.stage = Plan::kStatelessStage;
    }
    if (!unit.rules.empty()) units.push_back(std::move(unit));
  }
  std::ranges::sort(units, {}, [](const Unit& unit) { return unit.rules.front(); });
  return units;
}

void for_each_type_read(const Rule& rule, const std::function<void(TypeId)>& visit) {
  for (const Condition& condition : rule.conditions) {
    if (condition.reads_facts()) visit(condition.type);
    if (condition.since) visit(condition.since->type);
    if (condition.until) visit(condition.until->type);
  }
}

void for_each_write(const Rule& rule, const std::function<void(const Action&)>& visit) {
  for (const auto* actions : {&rule.then, &rule.clear}) {
    for (const Action& action : *actions) {
      if (action.kind != Action::Kind::emit) visit(action);
    }
  }
}

}  // namespace weir
