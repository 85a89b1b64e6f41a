#include "rete/derivations.h"

#include "rete/partition.h"

namespace weir {

/// One `derive` action of one match.
struct Support : boost::intrusive::set_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
  const Node* node = nullptr;
  const CompiledAction* action = nullptr;
  Ages ages;
  OwnedValue set;
  std::size_t set_bytes = 0;
  Derivations::Derived* derived = nullptr;
  Support* next = nullptr;  ///< Of the same token.

  AgendaKey key() const { return {node->rank, true, ages.view()}; }
  bool operator<(const Support& other) const {
    const std::strong_ordering order = compare(key(), other.key());
    return order != 0 ? order < 0 : action < other.action;
  }
};

/// The extension of a row of its key.
struct Derivations::Derived {
  OwnedValue written;  ///< The `set` that the entity has now, or null.
  std::size_t written_bytes = 0;
  TableId table = 0;
  bool is_touched = false;
  std::size_t level = 0;
  boost::intrusive::multiset<Support, boost::intrusive::constant_time_size<false>> supports;
};

struct Derivations::Table {
  explicit Table(std::uint32_t key_width)
      : rows(sizeof(Derived), key_width, bytes), index(key_width, bytes) {}
  ~Table() {
    index.drain([&](Row& row) { rows.destroy<Derived>(row); });
  }

  Counter bytes;  ///< Not the store's, which a reload may hand on without these rows.
  RowPool rows;
  Index index;
};

Derivations::Derivations(Partition& partition) : partition_(partition) {
  const Network& network = partition.network;
  int levels = 0;
  for (const Type& type : network.rules.types) levels = std::max(levels, type.stratum.value_or(-1) + 1);
  touched_.resize(levels);
  for (const TableSpec& table : network.tables) {
    const Type& type = network.rules.types[table.type];
    tables_.push_back(
        type.stratum && partition.stores[table.primary] ? std::make_unique<Table>(type.key.size()) : nullptr);
  }
}

Derivations::~Derivations() = default;

Derivations::Derived& Derivations::find_or_add(TableId id, const Value* key) {
  Table& table = *tables_[id];
  const KeyHash hash = table.index.hash_of(key);
  if (Row* const known = table.index.newest(key, hash)) return known->extension<Derived>();
  const Network& network = partition_.network;
  const auto level = static_cast<std::size_t>(*network.rules.types[network.tables[id].type].stratum);
  Row& row = *table.rows.make(key, 0, {}, Derived{.table = id, .level = level});
  table.index.insert(row, hash);
  return row.extension<Derived>();
}

Trail Derivations::trail(TableId table) const {
  return {&tables_[table]->index, &tables_[table]->rows, [](Row& row, bool is_last, const Value*) {
            const auto fetch_set = [](const OwnedValue& set) {
              if (set->kind() == Value::Kind::map) prefetch_bytes(set->map().data(), 2 * sizeof(Member));
            };
            const Derived& derived = row.extension<Derived>();
            if (!is_last) fetch_set(derived.written);
            if (derived.supports.empty()) return;
            const Support& first = *derived.supports.begin();
            is_last ? fetch_set(first.set) : prefetch_bytes(&first, sizeof first);
          }};
}

const Counter* Derivations::bytes(TableId table) const {
  return tables_[table] ? &tables_[table]->bytes : nullptr;
}

void Derivations::note_written(Derived& derived, const Value& set, std::size_t bytes) {
  derived.written = OwnedValue(set);
  tables_[derived.table]->bytes.add(bytes - std::exchange(derived.written_bytes, bytes));
}

void Derivations::adopt_restored() {
  const Network& network = partition_.network;
  for (TableId id = 0; id < network.tables.size(); ++id) {
    if (!tables_[id]) continue;
    const std::uint32_t whole = network.locate_column(id, {}).index;
    partition_.stores[network.tables[id].primary]->index().for_each([&](Row& row) {
      Derived& derived = find_or_add(id, row.values());
      note_written(derived, row.values()[whole], borrowed_bytes(row.values()[whole]));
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
    const Value set = Actions::evaluate_set(action, p.context);
    token.supports = new Support{.node = token.node,
                                 .action = &action,
                                 .set = OwnedValue(set),
                                 .set_bytes = borrowed_bytes(set),
                                 .derived = &derived,
                                 .next = token.supports};
    p.node_counters[token.node->id].bytes.add(sizeof(Support) + token.supports->set_bytes);
    token.supports->ages.assign(p.tokens.ages(token));
    derived.supports.insert(*token.supports);
    touch(derived);
  }
}

void Derivations::withdraw(Token& token) {
  while (token.supports != nullptr) {
    const std::unique_ptr<Support> support(std::exchange(token.supports, token.supports->next));
    partition_.node_counters[support->node->id].bytes.subtract(sizeof(Support) + support->set_bytes);
    touch(*support->derived);
  }
}

void Derivations::touch(Derived& derived) {
  if (std::exchange(derived.is_touched, true)) return;
  touched_[derived.level].push_back(&derived);
  has_changes_ = true;
  partition_.agenda.wake();
}

void Derivations::settle_strata() {
  // A type's changes touch only later strata.
  for (std::size_t level = 0; level < touched_.size(); ++level) settle(level);
  has_changes_ = false;
}

void Derivations::settle(std::size_t level) {
  Partition& p = partition_;
  winners_.clear();
  for (Derived* derived : touched_[level]) {
    derived->is_touched = false;
    if (derived->supports.empty()) {
      Row& row = Row::of(*derived);
      Table& table = *tables_[derived->table];
      p.entities.remove(derived->table, row.values());
      table.bytes.subtract(derived->written_bytes);
      table.index.erase(row);
      table.rows.destroy<Derived>(row);
    } else if (!equal(*derived->supports.begin()->set, *derived->written)) {
      winners_.push_back(&*derived->supports.begin());
    }
  }
  touched_[level].clear();
  std::ranges::sort(winners_, [](const Support* a, const Support* b) { return *a < *b; });
  // These writes come before any firing of the step, stratum by stratum.
  const auto rules = static_cast<std::int64_t>(p.network.rules.rules.size());
  const std::int64_t before_firings = (static_cast<std::int64_t>(level) - std::ssize(touched_)) * rules;
  for (const Support* winner : winners_) {
    AgendaKey key = winner->key();
    key.priority += before_firings;
    p.chronicle.begin_turn(key);
    note_written(*winner->derived, *winner->set, winner->set_bytes);
    p.actions.write_entity(*winner->action, *winner->set, nullptr);
  }
}

}  // namespace weir
