#include "rete/entities.h"

#include <boost/sort/pdqsort/pdqsort.hpp>

#include "rete/partition.h"

namespace weir {
namespace {

/// How long a deletion goes on outranking older writes.
constexpr Duration kDeletionMemory = 5 * kMinute;

/// The column that holds `time(fact)`, or kNoId.
std::uint32_t time_column_of(const Layout& layout) {
  for (std::uint32_t column = 0; column < layout.width; ++column) {
    const Expr& expr = *layout.expressions[column];
    if (expr.op == Op::reference && expr.reference.part == Reference::Part::time) return column;
  }
  return kNoId;
}

EntityLinks& links(Row& row) { return row.extension<EntityLinks>(); }

/// `visit` may free the row in hand.
template <class Visit>
void for_each_row(Row& primary, Visit visit) {
  for (Row* row = &primary; row != nullptr;) visit(*std::exchange(row, links(*row).next));
}

}  // namespace

struct Entities::Table {
  Table(Partition& p, TableId id)
      : spec(p.network.tables[id]),
        primary(*p.stores[spec.primary]),
        key_width(primary.spec().join_width),
        width(p.network.layouts[primary.spec().layout].width),
        time_column(time_column_of(p.network.layouts[primary.spec().layout])),
        followed(p.network.is_followed(spec)),
        linked(followed || spec.ttl),
        secondary(p.alpha.tables[id]),
        expiries(p.timers, Timeline::Phase::expire, primary.bytes(), [this, &p](Row& row) {
          links(row).alarm = nullptr;
          p.entities.detach(*this, row);
          p.entities.dispose(*this, row);
        }) {
    if (p.options.may_be_late && spec.from_input)
      deletions.emplace(p.timers, key_width, key_width + 1, kDeletionMemory, primary.bytes());
  }

  Row& make_row(const Value* columns, Time own_time, Age age) {
    return linked ? *primary.rows().make(columns, own_time, age, EntityLinks{.store = spec.primary})
                  : *primary.rows().make(columns, own_time, age);
  }

  const TableSpec& spec;
  Store& primary;
  std::uint32_t key_width;
  std::uint32_t width;
  std::uint32_t time_column;
  bool followed;
  bool linked;  ///< Its rows have EntityLinks.
  AlphaNetwork::Matcher secondary;
  Alarms<Row> expiries;
  std::optional<ExpiringKeys> deletions;  ///< The key, and then the deletion's own time.
  std::uint64_t mark = 0;                 ///< Entities up to this age are to be pruned.
};

Entities::Entities(Partition& partition) : partition_(partition), tables_(partition.network.tables.size()) {
  for (TableId id = 0; id < tables_.size(); ++id) {
    if (partition.stores[partition.network.tables[id].primary])
      tables_[id] = std::make_unique<Table>(partition, id);
  }
}

Entities::~Entities() {
  for (const auto& store : partition_.stores) {
    if (store && store->spec().table != kNoId && !store->rows().is_self_contained())
      store->index().drain([&](Row& row) { store->rows().destroy(row); });
  }
}

std::size_t Entities::extension_bytes(const Network& network, const StoreSpec& store) {
  if (store.table == kNoId) return 0;
  const TableSpec& table = network.tables[store.table];
  return network.is_followed(table) || table.ttl ? sizeof(EntityLinks) : 0;
}

void Entities::take(TableId id, const Item& item, Time own_time, Age age) {
  Table& table = *tables_[id];
  Row* const old = table.primary.index().newest(item.columns, item.hash);
  if (own_time < partition_.context.now) [[unlikely]] {
    const Row* const deletion =
        old == nullptr && table.deletions ? table.deletions->find(item.columns) : nullptr;
    const Time latest = old != nullptr
                            ? old->time
                            : (deletion != nullptr ? deletion->values()[table.key_width].integer() : kNoTime);
    if (own_time < latest) {
      if (item.worker != Item::kEveryWorker || partition_.options.seat.worker == 0)
        partition_.stale_writes.add();
      return;
    }
  }
  if (table.spec.delete_column != kNoId && item.columns[table.spec.delete_column].is_true()) {
    remove(table, old, item.columns, own_time);
  } else if (table.time_column != kNoId && item.columns[table.time_column].is_null()) [[unlikely]] {
    // An entity with no time has the clock's, which was not known when it was parsed.
    auto* const columns = partition_.scratch.allocate<Value>(table.width);
    std::copy_n(item.columns, table.width, columns);
    columns[table.time_column] = Value::of_time(own_time);
    write(table, old, columns, item.hash, own_time, age);
  } else {
    write(table, old, item.columns, item.hash, own_time, age);
  }
}

Trail Entities::trail(TableId id) const {
  const Table& table = *tables_[id];
  Trail trail = table.primary.trail();
  if (!table.followed) return trail;
  trail.follow = [](Row& row, bool is_last, const Value*) {
    Row* const secondary = links(row).next;
    if (!is_last && !links(row).tokens.empty()) prefetch_token(links(row).tokens.front());
    if (secondary == nullptr) return;
    if (!is_last)
      return prefetch_bytes(&links(*secondary), sizeof(EntityLinks) + sizeof(Row) + sizeof(Value));
    prefetch(secondary->older);
    prefetch(secondary->newer);
    if (!links(*secondary).tokens.empty()) prefetch_token(links(*secondary).tokens.front());
  };
  return trail;
}

const Row* Entities::find(TableId id, const Value* key) { return tables_[id]->primary.index().newest(key); }

void Entities::write(TableId id, const Value* columns, Time own_time, Age age) {
  Index& index = tables_[id]->primary.index();
  const KeyHash hash = index.hash_of(columns);
  write(*tables_[id], index.newest(columns, hash), columns, hash, own_time, age);
}

void Entities::remove(TableId id, const Value* key) {
  if (Row* const old = tables_[id]->primary.index().newest(key))
    remove(*tables_[id], old, key, partition_.context.now);
}

void Entities::write(Table& table, Row* old, const Value* columns, KeyHash hash, Time own_time, Age age) {
  if (old == nullptr && partition_.memory_limit.is_full()) [[unlikely]]
    return refuse(table, columns, hash, age);
  if (partition_.memory_limit.is_exceeded() && table.primary.rows().would_grow(*old, columns)) [[unlikely]]
    return partition_.refused_keys.add();
  put(table, old, columns, hash, own_time, age);
}

/// It is stored for a moment, so that every `not` that it would block hears of it.
void Entities::refuse(Table& table, const Value* columns, KeyHash hash, Age age) {
  Partition& p = partition_;
  p.refused_keys.add();
  const Time until = after(p.context.now, table.spec.ttl.value_or(kNever));
  table.primary.losses().note(columns, until);
  if (!table.followed) return;
  Row& row = put(table, nullptr, columns, hash, p.context.now, age);
  for_each_row(row, [&](Row& member) {
    Store& holder = *p.stores[links(member).store];
    holder.losses().note(member.values(), until);
    p.tokens.await_recovery(holder);
  });
  detach(table, row);
  dispose(table, row);
}

Row& Entities::put(Table& table, Row* old, const Value* columns, KeyHash hash, Time own_time, Age age) {
  if (partition_.is_provisional) own_time = kNoTime;  // It must not outrank a real time.
  Store& primary = table.primary;
  Row* row = old;
  if (old != nullptr && !table.followed) {
    primary.rows().overwrite(*old, columns, own_time, age);
  } else {
    if (old != nullptr) detach(table, *old);
    row = &table.make_row(columns, own_time, age);
    const Bucket bucket = primary.link(*row, hash, partition_.context);
    if (table.followed) {
      partition_.tokens.changed(primary, *row, {.bucket = bucket, .added = true});
      index(table, *row);
      if (old != nullptr) dispose(table, *old);
    }
  }
  if (!table.spec.ttl) return *row;
  table.expiries.cancel(links(*row).alarm);
  links(*row).alarm = table.expiries.set(*row, after(partition_.context.now, *table.spec.ttl));
  return *row;
}

void Entities::index(Table& table, Row& row) {
  Partition& p = partition_;
  if (table.spec.secondary.targets.empty()) return;
  p.context.fact = row.values();
  table.secondary.match(p.context);
  const bool is_copy =
      p.options.seat.worker != 0 &&
      p.network.layouts[table.primary.spec().layout].placement.kind == Placement::Kind::copied;
  for (const std::uint32_t filter : table.secondary.failed_with_error()) {
    p.context.errors += is_copy ? 0 : 1;
    p.note_errors(p.network.stores[table.spec.secondary.targets[filter]].rules);
  }
  for (const std::uint32_t filter : table.secondary.passed()) {
    const StoreId id = table.spec.secondary.targets[filter];
    Store& store = *p.stores[id];
    p.context.fact = row.values();
    project(p.network.layouts[store.spec().layout], p.context, p.options.seat,
            [&](std::span<const Value> columns, Route route) {
              if (route.worker != p.options.seat.worker && route.worker != Item::kEveryWorker) return;
              Row& member = *store.rows().make(columns.data(), row.time, row.age,
                                               EntityLinks{.next = links(row).next, .store = id});
              links(row).next = &member;
              const Bucket bucket = store.link(member, route.hash, p.context);
              p.note_errors(store.spec().rules);
              p.tokens.changed(store, member, {.bucket = bucket, .added = true});
            });
    p.note_errors(store.spec().rules);
  }
}

void Entities::remove(Table& table, Row* old, const Value* key, Time own_time) {
  if (table.deletions && !partition_.is_provisional) {
    auto* const values = partition_.scratch.allocate<Value>(table.key_width + 1);
    *std::copy_n(key, table.key_width, values) = Value::of_time(own_time);
    table.deletions->add(values, partition_.context.now);
  }
  if (old == nullptr) return;
  detach(table, *old);
  dispose(table, *old);
}

void Entities::detach(Table& table, Row& row) {
  if (table.spec.ttl) table.expiries.cancel(links(row).alarm);
  if (!table.followed) return void(table.primary.unlink(row));
  for_each_row(row, [&](Row& member) {
    partition_.stores[links(member).store]->unlink(member);
    partition_.tokens.remove_all(links(member).tokens);
  });
}

void Entities::dispose(Table& table, Row& row) {
  if (!table.followed) return table.primary.rows().destroy(row);
  for_each_row(row, [&](Row& member) {
    Store& store = *partition_.stores[links(member).store];
    if (store.spec().has_watchers) {
      const Bucket* const rest = store.index().find(member.values());
      partition_.tokens.changed(store, member, {.bucket = rest == nullptr ? Bucket{} : *rest});
    }
    store.rows().destroy<EntityLinks>(member);
  });
}

void Entities::mark(TypeId type, std::uint64_t last_root) {
  for (const auto& table : tables_) {
    if (table && table->spec.type == type)
      table->mark = partition_.chronicle.last_age(last_root, partition_.network.plan.rule_made[type]);
  }
}

void Entities::prune(TypeId type) {
  for (const auto& table : tables_) {
    if (!table || table->spec.type != type) continue;
    std::vector<Row*> unwritten;
    table->primary.index().for_each([&](Row& row) {
      if (row.age.in_shard() <= table->mark) unwritten.push_back(&row);
    });
    for (Row* row : unwritten) {
      // The load was let in on the promise that the old rows give their memory back.
      if (partition_.memory_limit.is_near()) {
        detach(*table, *row);
        dispose(*table, *row);
      } else {
        remove(*table, row, row->values(), partition_.context.now);
      }
    }
  }
}

MemoryAccess Entities::access(TableId id) {
  Table& table = *tables_[id];
  const auto list = [&table](std::vector<Row*>& rows) {
    table.primary.index().for_each_bucket([&](const Bucket& bucket) { rows.push_back(bucket.newest); });
    // In the order of their hashes, each row and each text would miss the cache.
    boost::sort::pdqsort_branchless(rows.begin(), rows.end());
  };
  return {.list = list,
          .columns = [this, &table](Row& row) -> const Value* {
            if (!table.spec.ttl) return row.values();
            auto* const columns = partition_.scratch.allocate<Value>(table.width + 1);
            *std::copy_n(row.values(), table.width, columns) =
                Value::of_time(links(row).alarm->time - *table.spec.ttl);
            return columns;
          },
          .restore = std::bind_front(&Entities::restore, this, std::ref(table)),
          .index = &table.primary.index()};
}

void Entities::restore(Table& table, const Value* columns, Time own_time, Age age) {
  Context& context = partition_.context;
  const bool has_written_at = table.spec.ttl && !columns[table.width].is_null();
  const Time expiry =
      after(has_written_at ? columns[table.width].integer() : context.now, table.spec.ttl.value_or(kNever));
  if ((table.spec.ttl && expiry <= context.now) || has_null(columns, table.key_width)) return;
  Store& primary = table.primary;
  const KeyHash hash = primary.index().hash_of(columns);
  // The type's key has changed, and the later write counts.
  if (Row* const other = primary.index().newest(columns, hash)) [[unlikely]] {
    if (other->age.in_shard() > age.in_shard()) return;
    detach(table, *other);
    dispose(table, *other);
  }
  Row& row = table.make_row(columns, own_time, age);
  primary.link(row, hash, context);
  if (table.spec.ttl) links(row).alarm = table.expiries.set(row, expiry);
}

MemoryAccess Entities::access_deletions(TableId id) {
  if (tables_[id]->deletions) return tables_[id]->deletions->access(partition_.context.now);
  return {.list = [](std::vector<Row*>&) {}, .restore = [](const Value*, Time, Age) {}};
}

void Entities::take_over(TableId id, Entities& from, TableId from_id) {
  Table& table = *tables_[id];
  Table& other = *from.tables_[from_id];
  table.primary.swap(other.primary);
  table.expiries.swap(other.expiries);
  if (table.deletions) table.deletions->swap(*other.deletions);
}

void Entities::index_restored() {
  for (const auto& table : tables_) {
    if (!table || table->spec.secondary.targets.empty()) continue;
    std::vector<std::pair<std::uint64_t, Row*>> by_age;
    table->primary.index().for_each([&](Row& row) { by_age.emplace_back(row.age.in_shard(), &row); });
    std::ranges::sort(by_age);
    for (const auto& [age, row] : by_age) {
      index(*table, *row);
      partition_.scratch.reset();
    }
  }
}

}  // namespace weir
