#include "compiler/registers.h"

#include <algorithm>

namespace weir {

bool has_left_memory(const Node& node) {
  if (node.clause == nullptr) return node.in_state_rule;
  const Condition& condition = node.clause->clause.condition;
  return node.in_state_rule ? condition.reads_facts() : condition.next != nullptr;
}

Node& Registers::binder(const Node& reader, int binding) {
  Node* node = &network_.nodes[reader.id];
  while (node->clause == nullptr || node->clause->clause.binding != binding)
    node = &network_.nodes[node->parent];
  return *node;
}

void Registers::carry(const Node& reader, const Node& source, std::uint32_t value, When when) {
  for (const Node* node = &reader; node != &source; node = &network_.nodes[node->parent]) {
    const bool needed = node != &reader || when == When::later || node->in_state_rule;
    if (needed && has_left_memory(*node)) carried_[node->id].insert(value);
  }
}

std::uint32_t Registers::define(Node& node, const Reference& reference) {
  const auto [entry, added] = registers_.try_emplace({node.id, reference}, network_.registers);
  if (!added) return entry->second;
  const std::uint32_t target = add();
  if (reference.part == Reference::Part::output) {
    define_output(node, reference.field.path, target);
  } else {
    const std::uint32_t column =
        memories_.column(node.layout, make_reference({kThis, reference.part, reference.field}));
    node.binds.push_back({column, target});
  }
  return target;
}

void Registers::define_output(Node& node, const std::string& name, std::uint32_t target) {
  const Condition& condition = node.clause->clause.condition;
  const std::vector<NamedExpr>& named = condition.reads_facts() ? condition.by : condition.values;
  if (const auto found = std::ranges::find(named, name, &NamedExpr::name); found != named.end()) {
    node.binds.push_back({static_cast<std::uint32_t>(found - named.begin()), target});
    return;
  }
  const Aggregate& aggregate = *std::ranges::find(condition.compute, name, &Aggregate::name);
  Result result{
      .name = name, .function = aggregate.function, .parameter = aggregate.parameter, .target = target};
  if (aggregate.argument && node.incremental) {
    result.statistic = memories_.statistic(node.probe.store, aggregate);
    result.deferred = aggregate.function == AggregateFunction::collect;
  } else if (aggregate.argument) {
    result.argument = compile(node, aggregate.argument, When::later, node.layout);
  }
  node.results.push_back(std::move(result));
}

std::uint32_t Registers::use(Node& reader, const Reference& reference, When when) {
  Node& source = binder(reader, reference.binding);
  const std::uint32_t value = define(source, reference);
  for (Result& result : source.results) result.deferred &= result.target != value;
  carry(reader, source, value, when);
  return value;
}

std::uint32_t Registers::use_in_action(Node& terminal, const Reference& reference) {
  Node& source = binder(terminal, reference.binding);
  const std::uint32_t value = define(source, reference);
  bool deferrable =
      std::ranges::any_of(source.results, [&](const Result& r) { return r.target == value && r.deferred; });
  // After a wait the window has moved on.
  for (const Node* node = &terminal; node != &source; node = &network_.nodes[node->parent]) {
    deferrable &= node->in_state_rule || !has_left_memory(*node);
  }
  if (!deferrable) return use(terminal, reference, When::later);

  const Clause& clause = source.clause->clause;
  const auto keep = [&](const Reference& input) { use(terminal, input, When::later); };
  for (const Equality& key : clause.join.keys) for_each_reference(*key.left, keep);
  for (const NamedExpr& by : clause.condition.by) keep(output_of(clause.binding, by.name)->reference);
  std::vector<NodeId>& deferred = terminal.terminal->deferred;
  if (!std::ranges::contains(deferred, source.id)) deferred.push_back(source.id);
  return value;
}

std::uint32_t Registers::use_start(Node& reader) {
  Node* root = &reader;
  while (root->parent != kNoId) root = &network_.nodes[root->parent];
  if (root->start == kNoId) root->start = add();
  carry(reader, *root, root->start, When::on_arrival);
  return root->start;
}

Evaluator Registers::compile(Node& reader, const ExprPtr& expr, When when, LayoutId layout) {
  if (!expr) return {};
  return {expr, [&](const Reference& reference) -> Location {
            if (reference.binding == kThis)
              return {Location::In::fact, memories_.column(layout, make_reference(reference))};
            return {Location::In::registers, use(reader, reference, when)};
          }};
}

void Registers::finish() {
  network_.register_terms.resize(network_.registers);
  for (const auto& [source, value] : registers_)
    network_.register_terms[value] = make_reference(source.second);
  for (Node& node : network_.nodes) {
    MemorySpec& memory = node.memory;
    memory.key_width = node.probe.spread ? 0 : static_cast<std::uint32_t>(node.probe.keys.size());
    for (const std::uint32_t value : carried_[node.id]) {
      // A register that is itself a key is stored once.
      std::uint32_t column = 0;
      while (column < memory.key_width && node.probe.key_registers[column] != value) ++column;
      if (column == memory.key_width) {
        column += static_cast<std::uint32_t>(memory.saved.size());
        memory.saved.push_back(value);
      }
      memory.restore.push_back({column, value});
    }
  }
}

}  // namespace weir
