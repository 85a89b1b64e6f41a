#include "rete/derivations.h"

#include <absl/container/flat_hash_map.h>

#include "rete/partition.h"

namespace weir {

/// One `derive` action of one match.
struct Support : boost::intrusive::set_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
  const Node* node = nullptr;
  const CompiledAction* action = nullptr;
  Ages ages;
  OwnedValue set;
  Derivations::Derived* derived = nullptr;
  Support* next = nullptr;  ///< Of the same token.

  AgendaKey key() const { return {node->rank, true, ages.view()}; }
  bool operator<(const Support& other) const {
    const std::strong_ordering order = compare(key(), other.key());
    return order != 0 ? order < 0 : action < other.action;
  }
};

struct Derivations::Derived {
  OwnedValue key;      ///< A list.
  OwnedValue written;  ///< The `set` that the entity has now, or null.
  TableId table = 0;
  std::size_t level = 0;
  bool is_touched = false;
  boost::intrusive::multiset<Support, boost::intrusive::constant_time_size<false>> supports;
};

struct Derivations::Stratum {
  absl::flat_hash_map<Value, std::unique_ptr<Derived>, ValueHash, ValueEqual> by_key;
  std::vector<Derived*> touched;
};

Derivations::Derivations(Partition& partition) : partition_(partition) {
  int levels = 0;
  for (const Type& type : partition.network.rules.types)
    levels = std::max(levels, type.stratum.value_or(-1) + 1);
  strata_ = std::vector<Stratum>(levels);
}

Derivations::~Derivations() = default;

Derivations::Derived& Derivations::find_or_add(TableId table, const Value* key) {
  const Type& type = partition_.network.rules.types[partition_.network.tables[table].type];
  const Value list = Value::of_list({key, type.key.size()});
  const auto level = static_cast<std::size_t>(*type.stratum);
  auto& by_key = strata_[level].by_key;
  if (const auto known = by_key.find(list); known != by_key.end()) return *known->second;
  auto derived = std::make_unique<Derived>(OwnedValue(list), OwnedValue(), table, level);
  const Value kept = *derived->key;
  return *by_key.emplace(kept, std::move(derived)).first->second;
}

void Derivations::adopt_restored() {
  const Network& network = partition_.network;
  for (TableId id = 0; id < network.tables.size(); ++id) {
    Store* const primary = partition_.stores[network.tables[id].primary].get();
    if (primary == nullptr || !network.rules.types[network.tables[id].type].stratum) continue;
    const std::uint32_t whole = network.locate_column(id, {}).index;
    primary->index().for_each([&](Row& row) {
      Derived& derived = find_or_add(id, row.values());
      derived.written = OwnedValue(row.values()[whole]);
      touch(derived);
    });
  }
}

void Derivations::support(Token& token) {
  Partition& p = partition_;
  const Terminal& terminal = *token.node->terminal;
  p.walker.complete(terminal);
  for (const CompiledAction& action : terminal.then) {
    const Value* const values = p.actions.evaluate_key(action, p.context);
    if (values == nullptr) continue;
    Derived& derived = find_or_add(action.table, values);
    token.supports = new Support{.node = token.node,
                                 .action = &action,
                                 .set = OwnedValue(Actions::evaluate_set(action, p.context)),
                                 .derived = &derived,
                                 .next = token.supports};
    token.supports->ages.assign(p.tokens.ages(token));
    derived.supports.insert(*token.supports);
    touch(derived);
  }
}

void Derivations::withdraw(Token& token) {
  while (token.supports != nullptr) {
    const std::unique_ptr<Support> support(std::exchange(token.supports, token.supports->next));
    touch(*support->derived);
  }
}

void Derivations::touch(Derived& derived) {
  if (std::exchange(derived.is_touched, true)) return;
  strata_[derived.level].touched.push_back(&derived);
  has_changes_ = true;
  partition_.agenda.wake();
}

void Derivations::settle_strata() {
  // A type's changes touch only later strata.
  for (std::size_t level = 0; level < strata_.size(); ++level) settle(strata_[level], level);
  has_changes_ = false;
}

void Derivations::settle(Stratum& stratum, std::size_t level) {
  Partition& p = partition_;
  std::vector<const Support*> winners;
  for (Derived* derived : stratum.touched) {
    derived->is_touched = false;
    if (derived->supports.empty()) {
      p.entities.remove(derived->table, derived->key->list().data());
      stratum.by_key.erase(stratum.by_key.find(*derived->key));
    } else if (!equal(*derived->supports.begin()->set, *derived->written)) {
      winners.push_back(&*derived->supports.begin());
    }
  }
  stratum.touched.clear();
  std::ranges::sort(winners, [](const Support* a, const Support* b) { return *a < *b; });
  // These writes come before any firing of the step, stratum by stratum.
  const auto rules = static_cast<std::int64_t>(p.network.rules.rules.size());
  const std::int64_t before_firings = (static_cast<std::int64_t>(level) - std::ssize(strata_)) * rules;
  for (const Support* winner : winners) {
    AgendaKey key = winner->key();
    key.priority += before_firings;
    p.chronicle.begin_turn(key);
    winner->derived->written = winner->set;
    p.actions.write_entity(*winner->action, *winner->set, nullptr);
  }
}

}  // namespace weir
