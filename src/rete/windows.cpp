#include "rete/windows.h"

#include "rete/partition.h"

namespace weir {

Windows::Windows(Partition& partition) : partition_(partition) {
  for (const auto& owned : partition.stores) {
    auto& timeline = timelines_.emplace_back();
    if (!owned || owned->spec().table != kNoId) continue;
    Store& store = *owned;
    timeline =
        std::make_unique<Timeline>(partition.timers, Timeline::Phase::expire, store.rows(),
                                   store.spec().window, &store.index(), [&store, &partition](Row& row) {
                                     partition.tokens.changed(store, row, {.bucket = store.unlink(row)});
                                   });
    if (!store.spec().statistics.empty()) timeline->fetch_also(store.summary_trail());
    const Timeline::Due shed = [&store, &partition](Row& row) {
      store.losses().note(row.values(), after(row.time, store.spec().window));
      partition.tokens.changed(store, row, {.bucket = store.unlink(row)});
      partition.tokens.await_recovery(store);
    };
    partition.memory_limit.add({&store.bytes(), store.spec().rules,
                                [&timeline = *timeline, shed] { return timeline.drop_first(shed); }});
  }
}

inline void Windows::remember(StoreId id, const Value* columns, KeyHash hash, Time time, Age age) {
  Store& store = *partition_.stores[id];
  Row& row = *store.rows().make(columns, time, age);
  Change change{.bucket = store.link(row, hash, partition_.context), .added = true};
  timelines_[id]->add(row);
  if (store.spec().cap != 0 && change.bucket.size > store.spec().cap) {
    Row& oldest = *row.newer;
    change.bucket = store.unlink(oldest);
    change.displaced = true;
    timelines_[id]->cancel(oldest);
  }
  partition_.tokens.changed(store, row, change);
}

void Windows::remember(StoreId id, const Item& item, Age age) {
  remember(id, item.columns, item.hash, partition_.context.now, age);
}

void Windows::forget(StoreId id, const Item& item) {
  Store& store = *partition_.stores[id];
  if (!store.has_groups()) return trim(id, item.columns, ~std::uint64_t{0});
  std::vector<const Row*> groups;
  store.for_each_group(item.columns, [&](const Bucket& group) { groups.push_back(group.newest); });
  for (const Row* group : groups) trim(id, group->values(), ~std::uint64_t{0});
}

void Windows::trim(StoreId id, const Value* key, std::uint64_t age) {
  Store& store = *partition_.stores[id];
  const Bucket* const bucket = store.index().find(key);
  if (bucket == nullptr) return;
  bucket->oldest_first([&](Row& row) {
    if (row.age.in_shard() > age) return false;
    const Bucket rest = store.unlink(row);
    if (rest.size == 0) partition_.tokens.changed(store, row, {.bucket = rest, .wholesale = true});
    timelines_[id]->cancel(row);
    return true;
  });
}

MemoryAccess Windows::access(StoreId id) {
  Store& store = *partition_.stores[id];
  return {.list = lister_of(*timelines_[id]),
          .restore =
              [this, id, &store](const Value* columns, Time time, Age age) {
                if (after(time, store.spec().window) > partition_.context.now)
                  remember(id, columns, store.index().hash_of(columns), time, age);
              },
          .index = &store.index()};
}

void Windows::take_over(StoreId id, Windows& from, StoreId from_id) {
  partition_.stores[id]->swap(*from.partition_.stores[from_id]);
  timelines_[id]->swap(*from.timelines_[from_id]);
}

}  // namespace weir
