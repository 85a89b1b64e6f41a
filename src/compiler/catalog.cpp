#include "compiler/catalog.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "compiler/memories.h"
#include "compiler/units.h"

namespace weir {
namespace {

std::string spell_reference(const Reference& reference, bool with_type) {
  constexpr std::array kTypes{"", ":string", ":int", ":number", ":bool", ":time", ":list"};
  std::string fact = reference.binding == kThis ? "this" : fmt::format("${}", reference.binding);
  if (reference.part == Reference::Part::time) return "time(" + fact + ")";
  if (reference.field.path.empty()) return fact;
  return fact + '.' + reference.field.path +
         kTypes.at(with_type ? static_cast<std::size_t>(reference.field.type) : 0);
}

ExprPtr without_constants(const ExprPtr& expr, bool& had_any) {
  if (expr->op == Op::constant) {
    had_any = true;
    return make_expr(Op::name, {}, "?");
  }
  auto bare = std::make_shared<Expr>(*expr);
  for (ExprPtr& arg : bare->args) arg = without_constants(arg, had_any);
  return bare;
}

void add_column(CatalogEntry& entry, ColumnName name, CatalogColumn column = {}) {
  entry.outline.columns.push_back(std::move(name));
  entry.columns.push_back(std::move(column));
}

void add_term(CatalogEntry& entry, const ExprPtr& term, bool is_optional = false) {
  add_column(entry, column_name(term), {term, is_optional});
}

void add_named(CatalogEntry& entry, const std::string& name, bool is_optional = false) {
  add_column(entry, {name, name}, {.is_optional = is_optional});
}

void set_form(CatalogEntry& entry, const Placement& placement, const std::string& more) {
  entry.form = fmt::format("{} {} {}", static_cast<int>(entry.outline.kind), signature(placement), more);
  for (const ColumnName& column : entry.outline.columns) entry.form.append(1, '\0').append(column.exact);
}

class Cataloguer {
 public:
  explicit Cataloguer(const Network& network)
      : network_(network), readers_(network.stores.size()), reads_rule_made_(network.plan.units.size()) {
    for (RuleId id = 0; id < network.rules.rules.size(); ++id) {
      for_each_type_read(network.rules.rules[id], [&](TypeId type) {
        if (network.plan.rule_made[type]) reads_rule_made_[network.plan.rules[id].unit] = true;
      });
    }
  }

  std::vector<CatalogEntry> make() {
    std::set<TypeId> types;
    for (TableId id = 0; id < network_.tables.size(); ++id)
      add_table(id, types.insert(network_.tables[id].type).second);
    for (const Node& node : network_.nodes) {
      if (node.probe.store != kNoId) add_owners(readers_[node.probe.store], node, false);
      if (node.since) add_owners(readers_[node.since->store], node, true);
      if (node.next) add_waits(node);
      if (node.kind == Node::Kind::every) add_tallies(node);
      if (node.in_state_rule && node.period > 0) catalog_.push_back(of_node(MemoryKind::warm_ups, node));
      if (node.terminal && node.terminal->rule->suppress) add_suppressions(node);
      if (node.terminal && node.in_state_rule && !node.terminal->rule->is_definition()) add_matches(node);
    }
    for (StoreId id = 0; id < network_.stores.size(); ++id) add_store(id);
    return std::move(catalog_);
  }

 private:
  void add_owners(CatalogEntry& entry, const Node& node, bool is_since) const {
    for (const RuleId id : node.rules) {
      const Rule& rule = network_.rules.rules[id];
      entry.rules.push_back(id);
      entry.may_hold_stamps |= reads_rule_made_[network_.plan.rules[id].unit];
      entry.outline.owners.push_back(
          node.terminal ? rule.name : condition_name(rule, node.clause->clause.binding, is_since));
    }
  }

  CatalogEntry of_node(MemoryKind kind, const Node& node) const {
    CatalogEntry entry{.outline = {.kind = kind}, .target = node.id, .stage = node.stage};
    add_owners(entry, node, false);
    return entry;
  }

  /// The first `width` columns of a layout, placed as it is.
  static void add_layout(CatalogEntry& entry, const Layout& layout, std::uint32_t width) {
    for (std::uint32_t column = 0; column < width; ++column) {
      const ExprPtr& term = layout.expressions[column];
      if (column > 0 || !layout.spread) {
        add_term(entry, term);
        // An aggregate's argument is there only if it is read, so another may come to look like it.
        if (column >= layout.key_width && term->op != Op::reference)
          entry.outline.columns.back().shape.clear();
        continue;
      }
      const ColumnName list = column_name(term);
      add_column(entry, {"each " + list.exact, "each " + list.shape});
    }
    entry.placement = layout.placement.kind;
    entry.home = layout.placement.home;
    if (entry.placement != Placement::Kind::keyed) return;
    entry.key = layout.route_column < width ? column_reader(layout.route_column)
                                            : read_from_columns(entry.outline.columns, layout.placement.key);
    if (!entry.key) throw std::logic_error("a memory does not keep its key");
  }

  /// Rows go where their match runs. `terms` are what their first columns hold.
  void place_with_match(CatalogEntry& entry, const Node& node, std::span<const ExprPtr> terms) const {
    const RulePlan& plan = network_.plan.rules[node.rules.front()];
    entry.placement = plan.split ? Placement::Kind::keyed : Placement::Kind::one;
    entry.home = network_.plan.units[plan.unit].home;
    if (!plan.split) return;
    std::vector<ExprPtr> keys;
    for (const RuleId rule : node.rules) keys.append_range(network_.plan.rules[rule].key_terms);
    for (std::uint32_t column = 0; column < terms.size() && !entry.key; ++column) {
      const std::string held = signature(*terms[column]);
      if (std::ranges::any_of(keys, [&](const ExprPtr& key) { return signature(*key) == held; }))
        entry.key = column_reader(column);
    }
    for (const ExprPtr& key : keys) {
      if (!entry.key) entry.key = read_from_columns(entry.outline.columns, key);
    }
    // A wait keeps all that is read after it, so nothing more depends on this one's key.
    if (!entry.key) entry.placement = Placement::Kind::anywhere;
  }

  /// A match stays on the worker of its trigger.
  const Placement& trigger_placement(const Node& node) const {
    return network_.plan.rules[node.rules.front()].clauses.front().facts;
  }

  void add_table(TableId id, bool is_first) {
    const TableSpec& table = network_.tables[id];
    const StoreSpec& primary = network_.stores[table.primary];
    const Layout& layout = network_.layouts[primary.layout];
    for (const MemoryKind kind : {MemoryKind::entities, MemoryKind::deletions}) {
      CatalogEntry entry{.outline = {kind, {network_.rules.types[table.type].name}},
                         .target = id,
                         .stage = primary.stage,
                         .is_saved = is_first};
      add_layout(entry, layout, kind == MemoryKind::entities ? layout.width : layout.key_width);
      if (kind == MemoryKind::deletions) add_named(entry, "own time");
      if (kind == MemoryKind::entities && table.ttl) add_named(entry, "written at", true);
      entry.may_hold_stamps = network_.plan.rule_made[table.type];
      // Deletions move with their table, so both have its form.
      if (kind == MemoryKind::deletions) {
        if (!catalog_.back().form.empty()) entry.form = "deletions of " + catalog_.back().form;
      } else if (!network_.is_followed(table)) {
        set_form(entry, layout.placement,
                 fmt::format("{} {} {} {}", layout.key_width, table.ttl.value_or(0), table.from_input,
                             network_.has_time()));
      }
      catalog_.push_back(std::move(entry));
    }
  }

  void add_store(StoreId id) {
    CatalogEntry& entry = readers_[id];
    const StoreSpec& store = network_.stores[id];
    if (entry.rules.empty()) return;
    entry.target = id;
    entry.stage = store.stage;
    CatalogEntry& losses = catalog_.emplace_back(entry);
    losses.outline.kind = MemoryKind::losses;
    losses.may_hold_stamps = false;
    add_named(losses, "cells");
    if (store.table != kNoId) return;
    const Layout& layout = network_.layouts[store.layout];
    add_layout(entry, layout, layout.width);
    std::string more =
        fmt::format("{} {} {} {}", layout.key_width, store.join_width, store.window, store.cap);
    for (const auto& [function, parameter, column] : store.statistics)
      more += fmt::format(" {}({},{})", static_cast<int>(function), column, parameter);
    set_form(entry, layout.placement, more);
    catalog_.push_back(std::move(entry));
  }

  static void add_gathering(CatalogEntry& entry, const Node& node) {
    add_named(entry, "members");
    for (const Result& result : node.results) {
      if (result.argument) add_named(entry, "so far " + result.name);
    }
  }

  void add_waits(const Node& node) {
    CatalogEntry entry = of_node(MemoryKind::waits, node);
    std::vector<ExprPtr> keys;
    for (std::uint32_t i = 0; i < node.memory.key_width; ++i) {
      keys.push_back(node.clause->clause.join.keys[i].left);
      add_term(entry, keys.back());
    }
    for (const std::uint32_t saved : node.memory.saved) {
      if (const ExprPtr& term = network_.register_terms[saved]) {
        add_term(entry, term);
      } else {
        add_named(entry, "start");
      }
    }
    add_named(entry, "ages");
    if (node.kind == Node::Kind::aggregate) {
      add_gathering(entry, node);
    } else {
      add_named(entry, "found");
      set_form(
          entry, trigger_placement(node),
          fmt::format("{} {} {} {} {}", node.probe.keys.size(), node.probe.spread, node.memory.boundary_index,
                      node.until ? node.until->keys.size() : 0, node.memory.ages.size()));
    }
    place_with_match(entry, node, keys);
    catalog_.push_back(std::move(entry));
  }

  void add_tallies(const Node& node) {
    CatalogEntry entry = of_node(MemoryKind::tallies, node);
    add_layout(entry, network_.layouts[node.layout], node.by_width);
    add_gathering(entry, node);
    catalog_.push_back(std::move(entry));
  }

  void add_suppressions(const Node& node) {
    CatalogEntry entry = of_node(MemoryKind::suppressions, node);
    const std::vector<ExprPtr>& by = node.terminal->rule->suppress->by;
    for (const ExprPtr& term : by) add_term(entry, term);
    place_with_match(entry, node, by);
    entry.may_hold_stamps = false;
    if (!node.in_state_rule)
      set_form(entry, trigger_placement(node), std::to_string(node.terminal->rule->suppress->duration));
    catalog_.push_back(std::move(entry));
  }

  void add_matches(const Node& node) {
    CatalogEntry entry = of_node(MemoryKind::matches, node);
    for (const ExprPtr& term : node.terminal->identity_terms) add_term(entry, term);
    place_with_match(entry, node, node.terminal->identity_terms);
    for (const char* name : {"hold", "has fired", "serial", "ages"}) add_named(entry, name);
    for (const std::uint32_t read : node.terminal->reads) {
      const ColumnName name = column_name(network_.register_terms[read]);
      add_column(entry, {"fired with " + name.exact, "fired with " + name.shape}, {.is_optional = true});
    }
    catalog_.push_back(std::move(entry));
  }

  const Network& network_;
  std::vector<CatalogEntry> readers_;  ///< By store, with only its owners.
  std::vector<bool> reads_rule_made_;  ///< By unit.
  std::vector<CatalogEntry> catalog_;
};

}  // namespace

std::vector<CatalogEntry> make_catalog(const Network& network) { return Cataloguer(network).make(); }

std::string condition_name(const Rule& rule, int binding, bool is_since) {
  return fmt::format("{} {} of {}", is_since ? "since" : "condition", binding, rule.name);
}

ColumnName column_name(const ExprPtr& term) {
  bool has_constants = false;
  const ExprPtr bare = without_constants(term, has_constants);
  const auto spelled = [&](bool with_types) {
    return to_string(*bare,
                     [&](const Reference& reference) { return spell_reference(reference, with_types); });
  };
  return {has_constants ? spelled(true) + " with " + signature(*term) : spelled(true), spelled(false)};
}

std::uint32_t find_column(std::span<const ColumnName> columns, const ExprPtr& term) {
  const auto found = std::ranges::find(columns, column_name(term).exact, &ColumnName::exact);
  return found == columns.end() ? kNoId : static_cast<std::uint32_t>(found - columns.begin());
}

Evaluator column_reader(std::uint32_t column) {
  return {field_of(kThis, {}), [&](const Reference&) { return Location{Location::In::fact, column}; }};
}

Evaluator read_from_columns(std::span<const ColumnName> columns, const ExprPtr& term) {
  if (const std::uint32_t own = find_column(columns, term); own != kNoId) return column_reader(own);
  bool is_readable = !reads_clock(*term);
  const Evaluator reader(term, [&](const Reference& reference) {
    const std::uint32_t column = find_column(columns, make_reference(reference));
    is_readable &= column != kNoId;
    return Location{Location::In::fact, column};
  });
  return is_readable ? reader : Evaluator();
}

}  // namespace weir
