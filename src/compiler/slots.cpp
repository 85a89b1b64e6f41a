#include "compiler/slots.h"

#include <algorithm>

namespace weir {
namespace {

std::uint32_t take_slot(Network& network, const Field& field) {
  const std::size_t next = network.slots.size() + (network.time_slot == kNoId ? 0 : 1);
  return network.slots.try_emplace(field, next).first->second;
}

void add_slots(Network& network, const Expr& expr) {
  for_each_reference(expr, [&](const Reference& reference) {
    if (reference.part == Reference::Part::field) take_slot(network, reference.field);
  });
}

void add_port_slots(Network& network, const Port& port) {
  for (const ExprPtr& test : port.filter) add_slots(network, *test);
  for (const ExprPtr& column : network.layouts[port.layout].expressions) add_slots(network, *column);
}

void assign_slots(Network& network) {
  const auto time_slot = [&](const std::optional<TimeField>& time) -> std::optional<TimeSlot> {
    if (!time) return std::nullopt;
    return TimeSlot{take_slot(network, {time->path}), &time->format};
  };
  network.time_slot = kNoId;
  network.time = time_slot(network.rules.time);
  for (const Type& type : network.rules.types) {
    network.type_times.push_back(type.where ? time_slot(type.time) : std::nullopt);
    auto& key = network.type_keys.emplace_back();
    if (!type.where) continue;
    add_slots(network, *type.where);
    for (const Field& field : type.key) key.push_back(take_slot(network, field));
  }
  for (const Port& port : network.ports) {
    if (network.rules.types[port.type].where) add_port_slots(network, port);
  }
  network.input_fields.resize(network.slots.size());
  for (const auto& [field, index] : network.slots) network.input_fields[index] = field;
  network.time_slot = static_cast<std::uint32_t>(network.slots.size());
  for (const Port& port : network.ports) add_port_slots(network, port);
}

void compile_columns(Network& network) {
  const auto compile = [&](LayoutId id, const Locator& locate) {
    Layout& layout = network.layouts[id];
    if (!layout.columns.empty()) return;
    for (const ExprPtr& expr : layout.expressions) layout.columns.emplace_back(expr, locate);
  };
  for (const Port& port : network.ports) {
    compile(port.layout, [&](const Reference& reference) { return network.locate_slot(reference); });
  }
  for (TableId table = 0; table < network.tables.size(); ++table) {
    for (const StoreId store : network.tables[table].secondary.targets) {
      compile(network.stores[store].layout,
              [&](const Reference& reference) { return network.locate_column(table, reference); });
    }
  }
}

void build_inlets(Network& network) {
  const auto add = [](Inlet& inlet, std::vector<ExprPtr> filter, std::uint32_t target) {
    inlet.filters.push_back(std::move(filter));
    inlet.targets.push_back(target);
  };
  for (const Type& type : network.rules.types) {
    add(network.input, conjuncts(type.where ? type.where : make_constant(Value::of_bool(false))), kNoId);
  }
  network.inserted.resize(network.rules.types.size());
  for (PortId id = 0; id < network.ports.size(); ++id) {
    const Port& port = network.ports[id];
    if (network.rules.types[port.type].where) {
      std::vector<ExprPtr> filter = network.input.filters[port.type];
      filter.append_range(port.filter);
      add(network.input, std::move(filter), id);
    }
    if (network.plan.rule_made[port.type] && port.kind != Port::Kind::write) {
      add(network.inserted[port.type], port.filter, id);
    }
  }
}

}  // namespace

Location Network::locate_slot(const Reference& reference) const {
  return {Location::In::fact,
          reference.part == Reference::Part::time ? time_slot : slots.at(reference.field)};
}

Location Network::locate_column(TableId table, const Reference& reference) const {
  const std::vector<ExprPtr>& columns = layouts[stores[tables[table].primary].layout].expressions;
  const auto found = std::ranges::find_if(columns, [&](const ExprPtr& column) {
    return column->op == Op::reference && column->reference == reference;
  });
  return {Location::In::fact, static_cast<std::uint32_t>(found - columns.begin())};
}

bool Network::has_time() const {
  return time || std::ranges::any_of(type_times, [](const auto& slot) { return slot.has_value(); });
}

void finish_inlets(Network& network) {
  assign_slots(network);
  compile_columns(network);
  build_inlets(network);
}

}  // namespace weir
