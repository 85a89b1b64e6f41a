#include "compiler/terminals.h"

#include <algorithm>
#include <ranges>

#include "core/json.h"

namespace weir {
namespace {

using When = Registers::When;

class TerminalBuilder {
 public:
  TerminalBuilder(Network& network, Memories& memories, Registers& registers, Node& node, RuleId id)
      : network_(network),
        memories_(memories),
        registers_(registers),
        node_(node),
        terminal_(node.terminal.emplace()),
        rule_(network.rules.rules[id]) {
    terminal_.rule = &rule_;
    terminal_.id = id;
  }

  void build() {
    terminal_.record_start = R"({"rule":)";
    write_json_text(rule_.title.empty() ? rule_.name : rule_.title, terminal_.record_start);
    terminal_.record_start += R"(,"time":")";
    if (rule_.suppress) {
      for (const ExprPtr& by : rule_.suppress->by) {
        terminal_.suppress_by.emplace_back(by, [&](const Reference& reference) {
          return Location{Location::In::registers,
                          terminal_.reads[read(registers_.use(node_, reference, When::later))]};
        });
      }
    }
    terminal_.hold = registers_.compile(node_, rule_.hold, When::later);
    for (NodeId id = node_.parent; id != kNoId; id = network_.nodes[id].parent)
      add_condition(network_.nodes[id]);
    for (const Action& action : rule_.then) terminal_.then.push_back(compile(action));
    for (const Action& action : rule_.clear) terminal_.clear.push_back(compile(action));
  }

 private:
  /// The register's index in `reads`.
  std::uint32_t read(std::uint32_t value) {
    const auto index =
        static_cast<std::uint32_t>(std::ranges::find(terminal_.reads, value) - terminal_.reads.begin());
    if (index == terminal_.reads.size()) terminal_.reads.push_back(value);
    return index;
  }

  void add_condition(const Node& node) {
    if (node.age != kNoId) ++terminal_.ages;
    if (!node_.in_state_rule || rule_.is_definition()) return;
    const Clause& clause = node.clause->clause;
    const auto identify = [&](const ExprPtr& part) {
      terminal_.identity.push_back(registers_.compile(node_, part, When::later));
      terminal_.identity_terms.push_back(part);
    };
    for (const NamedExpr& by : clause.condition.by) identify(output_of(clause.binding, by.name));
    if (node.kind == Node::Kind::match) {
      for (const Field& field : network_.rules.types[clause.condition.type].key)
        identify(field_of(clause.binding, field));
      terminal_.watched_ages.push_back(node.age);
    }
    if (!rule_.each_update) return;
    for (const Aggregate& aggregate : clause.condition.compute) {
      const ExprPtr value = output_of(clause.binding, aggregate.name);
      terminal_.watched_reads.push_back(read(registers_.use(node_, value->reference, When::later)));
    }
  }

  CompiledAction compile(const Action& action) {
    CompiledAction compiled{.action = &action};
    const bool writes_entity =
        action.kind != Action::Kind::emit && network_.rules.types[action.type].is_entity;
    terminal_.writes |= action.kind != Action::Kind::emit;
    if (writes_entity) {
      compiled.table = memories_.table(terminal_.id, action.type, {});
      memories_.share(network_.tables[compiled.table].primary, terminal_.id);
    }
    const Locator locate = [&](const Reference& reference) {
      return Location{Location::In::registers,
                      reference.binding == kOld
                          ? bind_old(compiled, reference)
                          : terminal_.reads[read(registers_.use_in_action(node_, reference))]};
    };
    for (const NamedExpr& value : action.values) {
      compiled.values.emplace_back(value.expr, locate);
      compiled.names.push_back(Value::of_text(value.name));
      if (action.kind != Action::Kind::emit) continue;
      std::string& prefix = compiled.prefixes.emplace_back(compiled.values.size() > 1 ? "," : "");
      write_json_text(value.name, prefix);
      prefix += ':';
    }
    if (action.message) compiled.message = {action.message, locate};
    if (!writes_entity) return compiled;
    const bool by_binding = action.kind == Action::Kind::update || action.kind == Action::Kind::remove;
    for (const Field& field : network_.rules.types[action.type].key) {
      compiled.key.emplace_back(by_binding ? field_of(action.binding, field) : set_value(action, field.path),
                                locate);
    }
    return compiled;
  }

  /// What `set` gives to a path, itself or as part of a map.
  static ExprPtr set_value(const Action& action, const std::string& path) {
    for (const NamedExpr& value : std::views::reverse(action.values)) {
      if (value.name == path) return value.expr;
      if (is_inside_path(path, value.name))
        return make_expr(Op::member, {value.expr}, path.substr(value.name.size() + 1));
    }
    return make_constant({});
  }

  std::uint32_t bind_old(CompiledAction& action, const Reference& reference) {
    const LayoutId layout = network_.stores[network_.tables[action.table].primary].layout;
    action.old.push_back({memories_.column(layout, make_reference({kThis, reference.part, reference.field})),
                          registers_.add()});
    return action.old.back().target;
  }

  Network& network_;
  Memories& memories_;
  Registers& registers_;
  Node& node_;
  Terminal& terminal_;
  const Rule& rule_;
};

Filling filling(const Action& action, const Reference& reference, std::uint32_t column) {
  Filling result{.from = Filling::From::clock, .field = reference.field, .column = column};
  if (reference.part == Reference::Part::time) return result;
  const std::string& path = reference.field.path;
  bool inside = path.empty();
  result.from = action.kind == Action::Kind::update ? Filling::From::stored : Filling::From::lookup;
  for (std::uint32_t i = 0; i < action.values.size(); ++i) {
    inside |= is_inside_path(path, action.values[i].name);
    if (action.values[i].name != path) continue;
    result.from = Filling::From::value;
    result.value = i;
  }
  if (inside) result.from = Filling::From::lookup;
  return result;
}

/// The slots that the ports of an inserted event read.
std::map<std::uint32_t, Reference> slots_read(const Network& network, TypeId type) {
  std::map<std::uint32_t, Reference> slots;
  const auto note = [&](const ExprPtr& expr) {
    for_each_reference(
        *expr, [&](const Reference& reference) { slots[network.locate_slot(reference).index] = reference; });
  };
  for (const PortId id : network.inserted[type].targets) {
    std::ranges::for_each(network.ports[id].filter, note);
    std::ranges::for_each(network.layouts[network.ports[id].layout].expressions, note);
  }
  return slots;
}

std::map<std::uint32_t, Reference> columns_kept(const Network& network, TableId table) {
  const Layout& layout = network.layouts[network.stores[network.tables[table].primary].layout];
  std::map<std::uint32_t, Reference> columns;
  for (std::uint32_t column = 0; column < layout.width; ++column)
    columns[column] = layout.expressions[column]->reference;
  return columns;
}

}  // namespace

void build_terminal(Network& network, Memories& memories, Registers& registers, Node& node, RuleId rule) {
  TerminalBuilder(network, memories, registers, node, rule).build();
}

void finish_terminals(Network& network) {
  std::vector<Node*> terminals;
  for (Node& node : network.nodes) {
    node.rank = std::ssize(network.rules.rules);
    if (node.terminal) terminals.push_back(&node);
  }
  std::ranges::stable_sort(terminals, std::greater{},
                           [](const Node* node) { return node->terminal->rule->salience; });

  std::map<std::string, std::uint32_t> groups;
  std::map<TypeId, std::map<std::uint32_t, Reference>> places;
  const auto fill = [&](CompiledAction& compiled) {
    const Action& action = *compiled.action;
    if (action.kind == Action::Kind::emit || action.kind == Action::Kind::remove) return;
    if (!places.contains(action.type)) {
      places[action.type] =
          compiled.table == kNoId ? slots_read(network, action.type) : columns_kept(network, compiled.table);
    }
    for (const auto& [column, reference] : places[action.type])
      compiled.fillings.push_back(filling(action, reference, column));
  };
  std::int64_t rank = 0;
  for (Node* node : terminals) {
    for (NodeId id = node->id; id != kNoId; id = network.nodes[id].parent)
      network.nodes[id].rank = std::min(network.nodes[id].rank, rank);
    ++rank;
    Terminal* const terminal = &*node->terminal;
    if (!terminal->rule->group.empty())
      terminal->group = groups.try_emplace(terminal->rule->group, groups.size()).first->second;
    std::ranges::for_each(terminal->then, fill);
    std::ranges::for_each(terminal->clear, fill);
  }
  network.groups = static_cast<std::uint32_t>(groups.size());
}

}  // namespace weir
