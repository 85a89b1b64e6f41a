// The members of Shard that save, restore and hand over its memories.

#include "compiler/catalog.h"
#include "rete/partition.h"

namespace weir {
namespace {

MemoryAccess access_to_losses(Partition& p, Store& store) {
  // They have no rows of their own, so one stands for them all.
  static Row stand_in;
  return {.list =
              [&](std::vector<Row*>& rows) {
                if (store.losses().latest() > p.context.now) rows.push_back(&stand_in);
              },
          .columns = [&](Row&) { return p.scratch.make(store.losses().saved(p.context.now, p.scratch)); },
          .restore = [&](const Value* columns, Time, Age) { store.losses().load(columns[0]); }};
}

}  // namespace

MemoryAccess Shard::access(const CatalogEntry& entry, std::span<const std::size_t> missing) {
  Partition& p = *partition_;
  switch (entry.outline.kind) {
    case MemoryKind::events:
      return p.windows.access(entry.target);
    case MemoryKind::entities:
      return p.entities.access(entry.target);
    case MemoryKind::deletions:
      return p.entities.access_deletions(entry.target);
    case MemoryKind::waits:
      return p.waits.access(entry.target);
    case MemoryKind::tallies:
      return p.tallies.access(entry.target);
    case MemoryKind::suppressions:
      return p.agenda.access_suppressions(entry.target);
    case MemoryKind::matches:
      return p.matches.access(entry.target, missing);
    case MemoryKind::warm_ups:
      return p.tokens.access_warm_up(entry.target);
    case MemoryKind::losses:
      break;
  }
  return access_to_losses(p, *p.stores[entry.target]);
}

void Shard::take_over(const CatalogEntry& entry, Shard& from, const CatalogEntry& from_entry) {
  Partition& p = *partition_;
  Partition& other = *from.partition_;
  const MemoryKind kind = entry.outline.kind;
  if (kind == MemoryKind::events) p.windows.take_over(entry.target, other.windows, from_entry.target);
  if (kind == MemoryKind::entities) p.entities.take_over(entry.target, other.entities, from_entry.target);
  if (kind == MemoryKind::waits) p.waits.take_over(entry.target, other.waits, from_entry.target);
  if (kind == MemoryKind::suppressions)
    p.agenda.take_over_suppressions(entry.target, other.agenda, from_entry.target);
  if (kind != MemoryKind::waits && kind != MemoryKind::suppressions) return;
  p.node_counters[entry.target].bytes.swap(other.node_counters[from_entry.target].bytes);
  p.node_counters[entry.target].waits.swap(other.node_counters[from_entry.target].waits);
}

Context& Shard::context_at_rest() {
  partition_->scratch.reset();
  partition_->context.now = clock_;
  return partition_->context;
}

std::uint64_t Shard::newest_age(std::uint64_t last_root) const {
  const Chronicle& chronicle = partition_->chronicle;
  return std::max(chronicle.last_age(last_root, false), chronicle.last_age(last_root, true));
}

void Shard::begin_restoring(Time clock, std::uint64_t newest_age, std::uint64_t last_root) {
  partition_->context.now = clock_ = clock;
  partition_->chronicle.continue_after(newest_age, last_root);
}

void Shard::end_restoring() {
  Partition& p = *partition_;
  if (clock_ == kNoTime) return;
  p.entities.index_restored();
  p.derivations.adopt_restored();
  p.tokens.start(false);
  for (const auto& store : p.stores) {
    if (store) p.tokens.await_recovery(*store);
  }
  p.matches.complete_restored();
}

}  // namespace weir
