#include <algorithm>

#include "compiler/memories.h"

// How a fact enters the network: the slots that its fields are copied to, and the filters that it meets.

namespace weir {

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

std::uint32_t Memories::slot(const Field& field) {
  const std::size_t next = network_.slots.size() + (network_.time_slot == kNoId ? 0 : 1);
  return network_.slots.try_emplace(field, next).first->second;
}

void Memories::add_slots(const Expr& expr) {
  for_each_reference(expr, [&](const Reference& reference) {
    if (reference.part == Reference::Part::field) slot(reference.field);
  });
}

void Memories::add_port_slots(const Port& port) {
  for (const ExprPtr& test : port.filter) add_slots(*test);
  for (const ExprPtr& column : network_.layouts[port.layout].expressions) add_slots(*column);
}

void Memories::assign_slots() {
  const auto time_slot = [&](const std::optional<TimeField>& time) -> std::optional<TimeSlot> {
    if (!time) return std::nullopt;
    return TimeSlot{slot({time->path}), &time->format};
  };
  network_.time_slot = kNoId;
  network_.time = time_slot(network_.rules.time);
  for (const Type& type : network_.rules.types) {
    network_.type_times.push_back(type.where ? time_slot(type.time) : std::nullopt);
    auto& key = network_.type_keys.emplace_back();
    if (!type.where) continue;
    add_slots(*type.where);
    for (const Field& field : type.key) key.push_back(slot(field));
  }
  for (const Port& port : network_.ports) {
    if (network_.rules.types[port.type].where) add_port_slots(port);
  }
  network_.input_fields.resize(network_.slots.size());
  for (const auto& [field, index] : network_.slots) network_.input_fields[index] = field;
  network_.time_slot = static_cast<std::uint32_t>(network_.slots.size());
  for (const Port& port : network_.ports) add_port_slots(port);
}

void Memories::compile_columns() {
  const auto compile = [&](LayoutId id, const Locator& locate) {
    Layout& layout = network_.layouts[id];
    if (!layout.columns.empty()) return;
    for (const ExprPtr& expr : layout.expressions) layout.columns.emplace_back(expr, locate);
  };
  for (const Port& port : network_.ports) {
    compile(port.layout, [&](const Reference& reference) { return network_.locate_slot(reference); });
  }
  for (TableId table = 0; table < network_.tables.size(); ++table) {
    for (const StoreId store : network_.tables[table].secondary.targets) {
      compile(network_.stores[store].layout,
              [&](const Reference& reference) { return network_.locate_column(table, reference); });
    }
  }
}

void Memories::build_inlets() {
  const auto add = [](Inlet& inlet, std::vector<ExprPtr> filter, std::uint32_t target) {
    inlet.filters.push_back(std::move(filter));
    inlet.targets.push_back(target);
  };
  for (const Type& type : network_.rules.types) {
    add(network_.input, conjuncts(type.where ? type.where : make_constant(Value::of_bool(false))), kNoId);
  }
  network_.inserted.resize(network_.rules.types.size());
  for (PortId id = 0; id < network_.ports.size(); ++id) {
    const Port& port = network_.ports[id];
    if (network_.rules.types[port.type].where) {
      std::vector<ExprPtr> filter = network_.input.filters[port.type];
      filter.append_range(port.filter);
      add(network_.input, std::move(filter), id);
    }
    if (network_.plan.rule_made[port.type] && port.kind != Port::Kind::write) {
      add(network_.inserted[port.type], port.filter, id);
    }
  }
}

}  // namespace weir
