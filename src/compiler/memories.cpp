#include "compiler/memories.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace weir {
namespace {

std::string signature(const Demand& demand) {
  std::vector<std::string> tests;
  tests.reserve(demand.join.filter.size());
  for (const ExprPtr& test : demand.join.filter) tests.push_back(signature(*test));
  std::ranges::sort(tests);
  std::string text = fmt::format("{} {} {} {}", demand.type, demand.join.spread == Join::Spread::right,
                                 demand.among_rule_made, signature(demand.placement));
  for (const std::string& test : tests) text += " if " + test;
  for (const Equality& key : demand.join.keys) text += " on " + signature(*key.right);
  return text;
}

}  // namespace

std::string signature(const Placement& placement) {
  return fmt::format("{}/{}/{}/{}", static_cast<int>(placement.kind), placement.home, placement.by_element,
                     placement.key ? signature(*placement.key) : "");
}

std::uint32_t Memories::stage_of(RuleId rule) const {
  return rule == kNoId ? Plan::kStatelessStage + 1 : network_.plan.unit_of(rule).stage;
}

LayoutId Memories::add_layout(const Demand& demand, const std::vector<ExprPtr>& by) {
  const auto id = static_cast<LayoutId>(network_.layouts.size());
  Layout& layout = network_.layouts.emplace_back();
  layout.spread = demand.join.spread == Join::Spread::right;
  layout.placement = demand.placement;
  for (const Equality& key : demand.join.keys) layout.expressions.push_back(key.right);
  layout.expressions.append_range(by);
  layout.key_width = static_cast<std::uint32_t>(layout.expressions.size());
  // A spread column holds one element, not the list that its expression gives.
  for (std::uint32_t i = layout.spread ? 1 : 0; i < layout.key_width; ++i) {
    known_.try_emplace(fmt::format("column {} {}", id, signature(*layout.expressions[i])), i);
  }
  return id;
}

std::uint32_t Memories::column(LayoutId layout, const ExprPtr& expr) {
  std::vector<ExprPtr>& expressions = network_.layouts[layout].expressions;
  const auto [entry, added] =
      known_.try_emplace(fmt::format("column {} {}", layout, signature(*expr)), expressions.size());
  if (added) expressions.push_back(expr);
  return entry->second;
}

PortId Memories::add_port(Port::Kind kind, std::uint32_t target, const Demand& demand, LayoutId layout,
                          std::optional<Duration> tolerance, std::size_t depth) {
  network_.ports.push_back({.kind = kind,
                            .target = target,
                            .type = demand.type,
                            .stage = stage_of(demand.rule),
                            .layout = layout,
                            .filter = demand.join.filter,
                            .tolerance = tolerance,
                            .among_rule_made = demand.among_rule_made});
  port_depths_.push_back(depth);
  return static_cast<PortId>(network_.ports.size() - 1);
}

StoreId Memories::store(const Demand& demand, const StoreOptions& options) {
  std::string name = fmt::format("store {} {} {} {} {}", stage_of(demand.rule), options.window, options.early,
                                 options.cap, signature(demand));
  for (const ExprPtr& by : options.by) name += " by " + signature(*by);
  name += fmt::format(" for {} from {}", options.private_to, options.origin);
  if (options.forget != nullptr) name += " since " + signature(*options.forget);
  if (const auto found = known_.find(name); found != known_.end()) return found->second;

  const bool is_entity = network_.rules.types[demand.type].is_entity;
  const TableId owner = is_entity ? table(demand.rule, demand.type, demand.placement) : kNoId;
  const auto id = static_cast<StoreId>(network_.stores.size());
  const LayoutId layout = add_layout(demand, options.by);
  known_[name] = id;
  network_.stores.push_back({.type = demand.type,
                             .stage = stage_of(demand.rule),
                             .layout = layout,
                             .table = owner,
                             .window = options.window,
                             .join_width = static_cast<std::uint32_t>(demand.join.keys.size()),
                             .cap = options.cap});
  if (is_entity) {
    if (whole_table(demand) != kNoId) network_.layouts[layout].placement = {};
    network_.tables[owner].secondary.filters.push_back(demand.join.filter);
    network_.tables[owner].secondary.targets.push_back(id);
    return id;
  }
  const Port::Kind kind = options.early ? Port::Kind::remember_early : Port::Kind::remember;
  store_ports_[id].push_back(add_port(kind, id, demand, layout, options.window));
  if (options.forget != nullptr) {
    store_ports_[id].push_back(
        add_port(Port::Kind::forget, id, *options.forget, add_layout(*options.forget), options.window));
  }
  return id;
}

/// A write could move an entity that is placed by any other field, so then every worker keeps a copy.
Placement Memories::table_placement(RuleId rule, TypeId type, const Placement& wanted) const {
  if (rule == kNoId) return wanted;
  const Unit& unit = network_.plan.unit_of(rule);
  if (const auto written = unit.written.find(type); written != unit.written.end()) return written->second;
  if (wanted.kind != Placement::Kind::keyed) return wanted;
  const bool by_key_field =
      !wanted.by_element && std::ranges::any_of(network_.rules.types[type].key, [&](const Field& field) {
        return signature(*field_of(kThis, field)) == signature(*wanted.key);
      });
  return by_key_field ? wanted : Placement{};
}

TableId Memories::table(RuleId rule, TypeId type_id, const Placement& wanted) {
  const Type& type = network_.rules.types[type_id];
  Join by_key;
  for (const Field& field : type.key) by_key.keys.push_back({.right = field_of(kThis, field)});
  const Demand demand{rule, type_id, by_key, table_placement(rule, type_id, wanted),
                      network_.plan.rule_made[type_id]};
  const auto [entry, added] = known_.try_emplace(
      fmt::format("table {} {}", stage_of(rule), signature(demand)), network_.tables.size());
  const TableId id = entry->second;
  if (added) {
    const auto primary = static_cast<StoreId>(network_.stores.size());
    const LayoutId layout = add_layout(demand);
    network_.stores.push_back({.type = type_id,
                               .stage = stage_of(rule),
                               .layout = layout,
                               .table = id,
                               .join_width = static_cast<std::uint32_t>(type.key.size())});
    network_.tables.push_back(
        {.type = type_id, .primary = primary, .ttl = type.ttl, .from_input = type.where != nullptr});
    if (type.where)
      store_ports_[primary].push_back(add_port(Port::Kind::write, id, demand, layout, std::nullopt));
  }
  return id;
}

TableId Memories::whole_table(const Demand& demand) {
  const bool same =
      signature(table_placement(demand.rule, demand.type, demand.placement)) == signature(demand.placement);
  return same ? table(demand.rule, demand.type, demand.placement) : kNoId;
}

std::uint32_t Memories::statistic(StoreId store, const Aggregate& aggregate) {
  StoreSpec& spec = network_.stores[store];
  const std::uint32_t argument = column(spec.layout, aggregate.argument);
  const auto [entry, added] =
      known_.try_emplace(fmt::format("statistic {} {} {} {}", store, static_cast<int>(aggregate.function),
                                     aggregate.parameter, argument),
                         spec.statistics.size());
  if (added) spec.statistics.push_back({aggregate.function, aggregate.parameter, argument});
  return entry->second;
}

void Memories::share(StoreId store, RuleId rule) {
  StoreSpec& spec = network_.stores[store];
  note_rule(spec.rules, rule);
  for (const PortId port : store_ports_[store]) note_rule(network_.ports[port].rules, rule);
  if (spec.table != kNoId && network_.tables[spec.table].primary != store)
    share(network_.tables[spec.table].primary, rule);
}

void Memories::keep_entities_whole() {
  std::vector<TableId> first_tables(network_.rules.types.size(), kNoId);
  for (TableId id = 0; id < network_.tables.size(); ++id) {
    TableId& first = first_tables[network_.tables[id].type];
    if (first == kNoId) first = id;
  }
  for (TypeId id = 0; id < network_.rules.types.size(); ++id) {
    const Type& type = network_.rules.types[id];
    if (!type.is_entity) continue;
    TableId first = first_tables[id];
    if (first == kNoId) {
      first = table(kNoId, id,
                    type.key.empty() ? Placement{.kind = Placement::Kind::one}
                                     : Placement{.kind = Placement::Kind::keyed,
                                                 .key = field_of(kThis, type.key.front())});
    }
    column(network_.stores[network_.tables[first].primary].layout, field_of(kThis, {}));
  }
}

void Memories::finish() {
  close_layouts();
  order_ports();
}

void Memories::close_layouts() {
  for (const TableSpec& table : network_.tables) {
    const auto keep = [&](const ExprPtr& expr) {
      for_each_reference(*expr, [&](const Reference& reference) {
        column(network_.stores[table.primary].layout, make_reference(reference));
      });
    };
    for (std::size_t i = 0; i < table.secondary.targets.size(); ++i) {
      const Layout& layout = network_.layouts[network_.stores[table.secondary.targets[i]].layout];
      std::ranges::for_each(table.secondary.filters[i], keep);
      std::ranges::for_each(layout.expressions, keep);
      if (layout.placement.key) keep(layout.placement.key);
    }
  }
  for (LayoutId id = 0; id < network_.layouts.size(); ++id) {
    Layout& layout = network_.layouts[id];
    layout.width = static_cast<std::uint32_t>(layout.expressions.size());
    if (layout.placement.key && !layout.placement.by_element)
      layout.route_column = column(id, layout.placement.key);
  }
  for (TableSpec& table : network_.tables) {
    const ExprPtr& remove = network_.rules.types[table.type].remove;
    if (remove && table.from_input)
      table.delete_column = column(network_.stores[table.primary].layout, remove);
  }
}

void Memories::order_ports() {
  // `until` and `feed` of one node stay together.
  const auto place = [&](PortId id) {
    const Port::Kind kind = network_.ports[id].kind;
    return std::tuple(kind == Port::Kind::until ? Port::Kind::feed : kind, ~port_depths_[id], kind, id);
  };
  std::vector order(std::from_range, std::views::iota(PortId{0}, static_cast<PortId>(network_.ports.size())));
  std::ranges::sort(order, {}, place);
  std::vector<Port> ports;
  ports.reserve(order.size());
  for (const PortId id : order) ports.push_back(std::move(network_.ports[id]));
  network_.ports = std::move(ports);
}

}  // namespace weir
