#include "rete/agenda.h"

#include "rete/partition.h"

namespace weir {

Agenda::Agenda(Partition& partition)
    : partition_(partition),
      group_steps_(partition.network.groups),
      suppressions_(partition.network.nodes.size()) {
  for (const Node& node : partition.network.nodes) {
    if (!partition.holds(node) || !node.terminal || !node.terminal->rule->suppress) continue;
    const auto width = static_cast<std::uint32_t>(node.terminal->suppress_by.size());
    suppressions_[node.id] = std::make_unique<ExpiringKeys>(partition.timers, width, width,
                                                            node.terminal->rule->suppress->duration,
                                                            partition.node_counters[node.id].bytes);
    partition.memory_limit.add({&partition.node_counters[node.id].bytes, node.rules,
                                [&keys = *suppressions_[node.id]] { return keys.drop_oldest(); }});
  }
}

Agenda::~Agenda() {
  entries_.clear_and_dispose([](Activation* activation) {
    if (activation->match == nullptr) delete activation;
  });
}

void Agenda::activate(const Node& node) {
  const Terminal& terminal = *node.terminal;
  // What is suppressed now still is at its turn, and need not have its values built.
  if (suppressions_[node.id] && terminal.group == kNoId && suppressed_until(node))
    return partition_.rule_counters[terminal.id].suppressed.add();
  add(*capture(node, {partition_.ages.data(), terminal.ages}).release());
}

void Agenda::add(Activation& activation) {
  activation.cascade = cascade_;
  entries_.insert(activation);
  has_work_ = true;
}

std::unique_ptr<Activation> Agenda::capture(const Node& node, std::span<const Age> ages) {
  partition_.walker.complete(*node.terminal);
  auto activation = std::make_unique_for_overwrite<Activation>();
  activation->node = &node;
  activation->serial = ++captured_;
  activation->ages.assign(ages);
  for (const std::uint32_t read : node.terminal->reads)
    activation->values.emplace_back(partition_.registers[read]);
  return activation;
}

std::optional<Time> Agenda::suppressed_until(const Node& node) {
  if (!suppressions_[node.id]) return std::nullopt;
  const Row* const firing =
      suppressions_[node.id]->find(evaluate_all(node.terminal->suppress_by, partition_.context));
  if (firing == nullptr) return std::nullopt;
  const Time end = after(firing->time, node.terminal->rule->suppress->duration);
  return end > partition_.context.now ? std::optional(end) : std::nullopt;
}

MemoryAccess Agenda::access_suppressions(NodeId node) {
  return suppressions_[node]->access(partition_.context.now);
}

void Agenda::run() {
  Partition& p = partition_;
  while (true) {
    if (!is_paused_) [[likely]] {
      p.derivations.settle();
      p.matches.settle();
    }
    if (entries_.empty()) break;
    Activation& first = *entries_.begin();
    first.unlink();
    if (!first.node->terminal) {
      cascade_ = first.cascade;
      p.tokens.join_now(*static_cast<PutOff&>(first).token);
    } else if (first.match != nullptr) {
      p.matches.take_turn(*first.match);
    } else {
      take_turn(*std::unique_ptr<Activation>(&first));
    }
    p.scratch.reset();
  }
  has_work_ = false;
}

void Agenda::take_turn(const Activation& activation) {
  const Terminal& terminal = *activation.node->terminal;
  if (activation.clears) return fire(activation);
  const std::uint64_t step = partition_.chronicle.step_number();
  if (terminal.group != kNoId && std::exchange(group_steps_[terminal.group], step) == step) return;
  if (terminal.rule->suppress) {
    activation.load(partition_.registers);
    if (suppressed_until(*activation.node)) return partition_.rule_counters[terminal.id].suppressed.add();
  }
  if (admit(activation)) fire(activation);
}

void Agenda::fire(const Activation& activation) {
  Partition& p = partition_;
  const Node& node = *activation.node;
  p.chronicle.begin_turn(activation.key());
  note_in_cascade(activation);
  if (!activation.clears) p.rule_counters[node.terminal->id].firings.add();
  if (!activation.clears && suppressions_[node.id]) {
    activation.load(partition_.registers);
    suppressions_[node.id]->add(evaluate_all(node.terminal->suppress_by, p.context), p.context.now);
  }
  p.note_errors(node.rules);
  p.actions.run(activation);
}

void Agenda::note_in_cascade(const Activation& activation) {
  const Terminal& terminal = *activation.node->terminal;
  cascade_ = activation.cascade;
  if (!terminal.writes) return;
  if (cascade_ == kNoId) {
    cascade_ = static_cast<std::uint32_t>(cascades_.size());
    cascades_.emplace_back();
    return;
  }
  std::vector<RuleId>& rules = cascades_[cascade_].rules;
  const auto place = std::ranges::lower_bound(rules, terminal.id);
  if (place == rules.end() || *place != terminal.id) rules.insert(place, terminal.id);
}

bool Agenda::continue_cascade(std::uint32_t cascade) {
  cascade_ = cascade;
  return cascade == kNoId || !cascades_[cascade].ran_away;
}

bool Agenda::admit(const Activation& activation) {
  if (activation.cascade == kNoId) return true;
  Cascade& cascade = cascades_[activation.cascade];
  if (cascade.firings++ < partition_.options.cascade) return true;
  if (std::exchange(cascade.ran_away, true)) return false;
  if (cascade.rules.empty()) cascade.rules.push_back(activation.node->terminal->id);
  Chronicle& chronicle = partition_.chronicle;
  chronicle.begin_turn(activation.key());
  chronicle.add(Effect::Kind::runaway).rules = chronicle.journal().arena.copy_of(cascade.rules);
  return false;
}

}  // namespace weir
