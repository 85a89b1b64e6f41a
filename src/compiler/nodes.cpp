#include "compiler/nodes.h"

#include <algorithm>
#include <ranges>

namespace weir {
namespace {

using When = Registers::When;

/// A boundary's join with its keys in the order of the condition's own, if both look for the same values.
std::optional<Join> aligned(Join boundary, const Join& own) {
  if (boundary.spread != Join::Spread::none || own.spread == Join::Spread::left) return std::nullopt;
  if (boundary.keys.size() != own.keys.size()) return std::nullopt;
  for (auto key = boundary.keys.begin(); const Equality& wanted : own.keys) {
    const auto found = std::find_if(key, boundary.keys.end(), [&](const Equality& candidate) {
      return signature(*candidate.left) == signature(*wanted.left);
    });
    if (found == boundary.keys.end()) return std::nullopt;
    std::iter_swap(key++, found);
  }
  return boundary;
}

/// Whether a boundary is the same for all matches that look for one key.
bool follows_from_key(const Join& boundary, const Join& own) {
  return boundary.residual.empty() && boundary.spread != Join::Spread::left &&
         std::ranges::all_of(boundary.keys, [&](const Equality& key) {
           return std::ranges::contains(own.keys, signature(*key.left),
                                        [](const Equality& other) { return signature(*other.left); });
         });
}

bool depends_on_match(const ExprPtr& expr) {
  return expr && expr->op != Op::constant && !reads_only(*expr, kThis);
}

class NodeBuilder {
 public:
  NodeBuilder(Network& network, Memories& memories, Registers& registers, const RuleContext& rule, Node& node)
      : network_(network),
        memories_(memories),
        registers_(registers),
        rule_(rule),
        node_(node),
        plan_(*node.clause),
        clause_(plan_.clause),
        condition_(clause_.condition) {}

  std::vector<PortId> build() {
    survey_ancestors();
    if (condition_.kind == Condition::Kind::test) {
      node_.probe.residual = compile(condition_.where, When::on_arrival);
    } else if (!condition_.reads_facts()) {
      build_values();
    } else if (rule_.rule.trigger == clause_.binding) {
      build_trigger();
    } else {
      build_join();
    }
    return std::move(ports_);
  }

 private:
  Evaluator compile(const ExprPtr& expr, When when) {
    return registers_.compile(node_, expr, when, node_.layout);
  }

  Demand demand(TypeId type, const Join& join, const Placement& placement) const {
    return {rule_.id, type, join, placement, rule_.among_rule_made && !network_.rules.types[type].is_entity};
  }

  void survey_ancestors() {
    for (NodeId id = node_.parent; id != kNoId; id = network_.nodes[id].parent) {
      const Node& ancestor = network_.nodes[id];
      ++depth_;
      if (ancestor.age == kNoId) continue;
      node_.memory.ages.push_back(ancestor.age);
      const Condition& bound = ancestor.clause->clause.condition;
      const bool both_match =
          bound.kind == Condition::Kind::match && condition_.kind == Condition::Kind::match;
      if (both_match && condition_.last && !network_.rules.types[bound.type].is_entity)
        node_.bound_events.push_back(ancestor.age);
    }
  }

  void build_values() {
    node_.kind = condition_.kind == Condition::Kind::let ? Node::Kind::let : Node::Kind::each;
    for (const NamedExpr& value : condition_.values) {
      node_.values.push_back(compile(value.expr, When::on_arrival));
      registers_.use(node_, output_of(clause_.binding, value.name)->reference, When::on_arrival);
    }
  }

  std::vector<ExprPtr> by_expressions() const {
    return {std::from_range, condition_.by | std::views::transform(&NamedExpr::expr)};
  }

  void build_trigger() {
    const Demand events = demand(condition_.type, clause_.join, plan_.facts);
    node_.kind = condition_.every ? Node::Kind::every : Node::Kind::trigger;
    node_.period = condition_.every.value_or(0);
    node_.by_width = static_cast<std::uint32_t>(condition_.by.size());
    node_.layout = memories_.add_layout(events, by_expressions());
    network_.layouts[node_.layout].hashes_route = !condition_.every;
    node_.probe.residual = compile(conjunction(clause_.join.residual), When::on_arrival);
    ports_.push_back(memories_.add_port(condition_.every ? Port::Kind::tally : Port::Kind::trigger, node_.id,
                                        events, node_.layout, rule_.tolerance));
  }

  /// A wait that is found through proxies keeps what its keys read, so that it can be indexed again.
  Probe probe(const Join& join, StoreId store, LayoutId layout, bool has_own_index = false) {
    Probe result{.spread = join.spread == Join::Spread::left, .store = store};
    const bool by_proxy = condition_.next && (has_own_index || result.spread);
    for (const Equality& key : join.keys) {
      result.keys.push_back(compile(key.left, by_proxy ? When::later : When::on_arrival));
      result.key_registers.push_back(key.left->op == Op::reference
                                         ? registers_.use(node_, key.left->reference, When::on_arrival)
                                         : kNoId);
    }
    result.residual = registers_.compile(node_, conjunction(join.residual), When::later, layout);
    return result;
  }

  /// The join as a lookup by the entity's own key, which needs no index of its own.
  std::optional<Join> by_entity_key() const {
    const Type& type = network_.rules.types[condition_.type];
    if (!type.is_entity || node_.kind == Node::Kind::aggregate || clause_.join.spread != Join::Spread::none)
      return std::nullopt;
    Join join{.residual = clause_.join.filter};
    std::vector<Equality> rest = clause_.join.keys;
    for (const Field& field : type.key) {
      const auto key =
          std::ranges::find(rest, signature(*field_of(kThis, field)),
                            [](const Equality& candidate) { return signature(*candidate.right); });
      if (key == rest.end()) return std::nullopt;
      join.keys.push_back(*key);
      rest.erase(key);
    }
    for (const Equality& key : rest) join.residual.push_back(key.test);
    join.residual.append_range(clause_.join.residual);
    return join;
  }

  void build_join() {
    constexpr std::array kKinds{Node::Kind::match, Node::Kind::exists, Node::Kind::absent,
                                Node::Kind::aggregate};
    node_.kind = kKinds.at(static_cast<std::size_t>(condition_.kind));
    node_.nearest = condition_.nearest;
    node_.by_width = static_cast<std::uint32_t>(condition_.by.size());
    if (node_.in_state_rule && node_.kind == Node::Kind::absent) node_.period = condition_.last.value_or(0);

    const Demand facts = demand(condition_.type, clause_.join, plan_.facts);
    const std::optional<Join> by_key = by_entity_key();
    const TableId table = by_key ? memories_.whole_table(facts) : kNoId;
    StoreId store = kNoId;
    if (table != kNoId) {
      store = network_.tables[table].primary;
    } else if (condition_.last || !condition_.next) {
      store = look_back(facts);
    }
    node_.layout = store == kNoId ? memories_.add_layout(facts) : network_.stores[store].layout;
    node_.probe = probe(table == kNoId ? clause_.join : *by_key, store, node_.layout);
    if (!node_.incremental) {
      for (const NamedExpr& by : condition_.by) node_.by.push_back(compile(by.expr, When::later));
    }
    if (condition_.next) build_wait(facts);
  }

  StoreId look_back(const Demand& facts) {
    const Join& join = clause_.join;
    const bool is_aggregate = node_.kind == Node::Kind::aggregate;
    const std::optional<Join> since = clause_.since ? aligned(*clause_.since, join) : std::nullopt;
    const bool can_forget = since && since->residual.empty() && (condition_.by.empty() || is_aggregate);
    const bool can_trim = !can_forget && clause_.since && !node_.in_state_rule && condition_.by.empty() &&
                          follows_from_key(*clause_.since, join);
    node_.incremental = is_aggregate && !condition_.next && join.residual.empty() &&
                        join.spread != Join::Spread::left && (!clause_.since || can_forget || can_trim) &&
                        std::ranges::none_of(condition_.by, depends_on_match, &NamedExpr::expr) &&
                        std::ranges::none_of(condition_.compute, depends_on_match, &Aggregate::argument);

    StoreOptions options{.window = condition_.last.value_or(0),
                         .early = is_aggregate && condition_.current && !node_.in_state_rule};
    if (condition_.last) options.origin = rule_.options.origin(rule_.id, clause_.binding);
    if (node_.incremental) options.by = by_expressions();
    if (condition_.last && join.residual.empty() && (node_.incremental || condition_.by.empty())) {
      const bool wants_one = node_.kind == Node::Kind::exists || node_.kind == Node::Kind::absent;
      const auto skipped = static_cast<std::uint32_t>(node_.bound_events.size());
      options.cap = wants_one ? 1 : (condition_.nearest == 0 ? 0 : condition_.nearest + skipped);
    }
    if (can_forget) {
      const Demand boundary = demand(condition_.since->type, *since, plan_.since);
      options.forget = &boundary;
      return memories_.store(facts, options);
    }
    if (clause_.since) {
      if (node_.incremental) options.private_to = node_.id;
      const StoreId store = memories_.store(demand(condition_.since->type, *clause_.since, plan_.since),
                                            {.window = options.window,
                                             .cap = clause_.since->residual.empty() ? 1U : 0U,
                                             .origin = options.origin});
      node_.since = probe(*clause_.since, store, network_.stores[store].layout);
      node_.memory.boundary_index = node_.in_state_rule;
    }
    return memories_.store(facts, options);
  }

  void build_wait(const Demand& facts) {
    const Duration length = wait_length(condition_);
    const Duration tolerance = std::min(length, rule_.rule.within.value_or(kNever));
    node_.next = compile(condition_.next, When::on_arrival);
    if (length != kNever) node_.period = length;
    node_.within = rule_.rule.within;
    if (node_.within) node_.start = registers_.use_start(node_);
    ports_.push_back(memories_.add_port(Port::Kind::feed, node_.id, facts, node_.layout, tolerance, depth_));
    if (!clause_.until) return;
    const std::optional<Join> shared = aligned(*clause_.until, clause_.join);
    const Demand boundary = demand(condition_.until->type, shared ? *shared : *clause_.until, plan_.until);
    const LayoutId layout = memories_.add_layout(boundary);
    node_.until = probe(boundary.join, kNoId, layout, !shared);
    node_.memory.boundary_index = !shared;
    ports_.push_back(memories_.add_port(Port::Kind::until, node_.id, boundary, layout, tolerance, depth_));
  }

  Network& network_;
  Memories& memories_;
  Registers& registers_;
  const RuleContext& rule_;
  Node& node_;
  const ClausePlan& plan_;
  const Clause& clause_;
  const Condition& condition_;
  std::size_t depth_ = 0;
  std::vector<PortId> ports_;
};

}  // namespace

std::vector<PortId> build_node(Network& network, Memories& memories, Registers& registers,
                               const RuleContext& rule, Node& node) {
  return NodeBuilder(network, memories, registers, rule, node).build();
}

Duration wait_length(const Condition& condition) {
  return condition.next->op == Op::constant ? to_duration(condition.next->value()).value_or(0) : kNever;
}

}  // namespace weir
