#include "rete/shard.h"

#include "rete/partition.h"

namespace weir {

Shard::Shard(const Network& network, const AlphaNetworks& alpha, const ShardOptions& options)
    : partition_(std::make_unique<Partition>(network, alpha, options)), lookahead_(*partition_) {}

Shard::~Shard() = default;

std::span<const Work> Shard::select_work(const Batch& batch) {
  const ShardOptions& options = partition_->options;
  std::size_t count = 0;
  for (const Slice& slice : batch.slices) {
    const std::span<const Item> items = slice.lanes[options.seat.worker].of_objects(slice.begin, slice.end);
    if (work_.size() < count + items.size()) work_.resize(count + items.size());
    // Without a branch: the next item's stage cannot be predicted.
    for (const Item& item : items) {
      work_[count] = {&item, &slice};
      count += item.stage == options.stage ? 1 : 0;
    }
  }
  return {work_.data(), count};
}

inline void Shard::begin_step(Time time, std::uint64_t root, const Step* inserted) {
  Partition& p = *partition_;
  p.context.now = time;
  p.scratch.reset();
  p.chronicle.begin_step(time, root, inserted);
}

void Shard::run(const Batch& batch, std::span<const Effect* const> inserted, Journal& journal) {
  Partition& p = *partition_;
  p.chronicle.open(journal);
  inserted_ = inserted;
  p.is_provisional = batch.is_provisional;
  p.agenda.pause_state_rules(batch.is_paused);
  const std::span<const Work> work = select_work(batch);
  lookahead_.begin(work);
  std::size_t next = 0;

  const auto take_object = [&](const Slice& slice, std::uint32_t object, Time own_time) {
    if (own_time == kNoTime) own_time = slice.clock_at(object);
    const Time time = slice.clock_for(own_time);
    const std::uint64_t root = slice.first_root + (object - slice.begin);
    if (p.timers.next() <= time || !inserted_.empty()) catch_up(time, root);
    begin_step(time, root);
    p.barred = slice.barred;
    for (; next < work.size() && work[next].item->object == object && work[next].slice == &slice; ++next) {
      lookahead_.fetch(work, next);
      deliver(*work[next].item, own_time);
    }
    p.barred = nullptr;
    finish_root(time, root);
  };

  if (batch.upkeep && clock_ != kNoTime) keep_up(*batch.upkeep);
  if (batch.starts && batch.slices.empty()) {
    start(batch.clock);
    begin_step(batch.clock, 0);
    finish_root(batch.clock, 0);
  } else if (batch.starts) {
    const Slice& first = batch.slices.front();
    const Arrival& arrival = first.arrivals[first.begin];
    start(first.clock_at(first.begin));
    take_object(first, first.begin, arrival.has_own_time ? arrival.time : kNoTime);
  }
  while (next < work.size()) take_object(*work[next].slice, work[next].item->object, work[next].item->time);
  // Shedding is a step of its own, after every object of the batch.
  constexpr std::uint64_t kLastRoot = ~std::uint64_t{0};
  catch_up(batch.clock, kLastRoot);
  if (p.memory_limit.must_shed(batch.is_paused)) {
    begin_step(batch.clock, kLastRoot);
    p.memory_limit.shed();
  }
  finish_root(batch.clock, kLastRoot);
  if (batch.clock != kNoTime) clock_ = batch.clock;
}

void Shard::start(Time time) {
  Partition& p = *partition_;
  // What was set by a stand-in clock keeps the time that it has left.
  if (clock_ != kNoTime) p.timers.shift(after(time, -clock_));
  p.context.now = time;
  p.tokens.start(true);
}

void Shard::keep_up(const Upkeep& upkeep) {
  Partition& p = *partition_;
  begin_step(clock_, upkeep.last_root);
  if (upkeep.kind == Upkeep::Kind::mark) p.entities.mark(upkeep.type, upkeep.last_root);
  if (upkeep.kind == Upkeep::Kind::prune) p.entities.prune(upkeep.type);
  finish_root(clock_, upkeep.last_root);
}

void Shard::catch_up(Time time, std::uint64_t root) {
  Partition& p = *partition_;
  while (true) {
    const Step* const waiting = inserted_.empty() ? nullptr : inserted_.front()->step;
    const Time due = p.timers.next();
    if (due <= time && due != kNever && (waiting == nullptr || due <= waiting->time)) {
      begin_step(due, 0);
      p.timers.run_next();
      finish_root(due, 0);
    } else if (waiting != nullptr && std::pair(waiting->time, waiting->root) < std::pair(time, root)) {
      finish_root(waiting->time, waiting->root);
    } else {
      return;
    }
  }
}

void Shard::deliver(const Item& item, Time own_time) {
  Partition& p = *partition_;
  const Port& port = p.network.ports[item.port];
  if (own_time != p.context.now && !port.admits(after(p.context.now, -own_time))) [[unlikely]]
    return;
  const Age age = p.chronicle.arrival_age(port.among_rule_made);
  switch (port.kind) {
    case Port::Kind::remember_early:
    case Port::Kind::remember:
      p.windows.remember(port.target, item, age);
      break;
    case Port::Kind::until:
      p.waits.end(port.target, item);
      break;
    case Port::Kind::feed:
      p.waits.feed(port.target, item, age);
      break;
    case Port::Kind::trigger:
      p.walker.trigger(p.network.nodes[port.target], item.columns, age);
      break;
    case Port::Kind::tally:
      p.tallies.add(port.target, item, age);
      break;
    case Port::Kind::forget:
      p.windows.forget(port.target, item);
      break;
    case Port::Kind::write:
      p.entities.take(port.target, item, own_time, age);
      break;
  }
  p.note_errors(port.rules);
}

void Shard::finish_root(Time time, std::uint64_t root) {
  Partition& p = *partition_;
  if (p.agenda.has_work()) p.agenda.run();
  if (!inserted_.empty() || !p.inserted.empty()) take_inserted(time, root);
  p.agenda.end_cascades();
}

void Shard::take_inserted(Time time, std::uint64_t root) {
  Partition& p = *partition_;
  const auto is_mine = [&](const Item& item) { return item.is_for(p.options.stage, p.options.seat.worker); };
  while (true) {
    const Effect* const crossing = inserted_.empty() ? nullptr : inserted_.front();
    const bool crosses = crossing != nullptr && crossing->step->time == time && crossing->step->root == root;
    Inserted next{crossing, kNoId};
    if (crosses && (p.inserted.empty() || compare(*crossing->step, *p.inserted.front().effect->step) < 0)) {
      inserted_ = inserted_.subspan(1);
    } else if (!p.inserted.empty()) {
      next = p.inserted.front();
      p.inserted.pop_front();
    } else {
      return;
    }
    if (!std::ranges::any_of(next.effect->items, is_mine) || !p.agenda.continue_cascade(next.cascade))
      continue;
    begin_step(time, root, next.effect->step);
    for (const Item& item : next.effect->items) {
      if (is_mine(item)) deliver(item, time);
    }
    p.agenda.run();
  }
}

void Shard::add_statistics(Statistics& statistics) const {
  const Partition& p = *partition_;
  for (RuleId rule = 0; rule < p.rule_counters.size(); ++rule) {
    statistics.rules[rule].firings += p.rule_counters[rule].firings.get();
    p.rule_counters[rule].errors.report(statistics.rules[rule]);
    statistics.rules[rule].suppressed += p.rule_counters[rule].suppressed.get();
    statistics.rules[rule].shed += p.rule_counters[rule].shed.get();
  }
  for (const Node& node : p.network.nodes) {
    if (!p.holds(node)) continue;
    for (const RuleId rule : node.rules) {
      statistics.rules[rule].state_bytes += p.node_counters[node.id].bytes.get();
      statistics.rules[rule].open_waits += p.node_counters[node.id].waits.get();
    }
  }
  for (const auto& store : p.stores) {
    if (!store) continue;
    const std::uint64_t bytes = store->bytes().get();
    for (const RuleId rule : store->spec().rules) statistics.rules[rule].state_bytes += bytes;
    if (store->spec().table == kNoId) continue;
    statistics.entity_bytes[p.network.rules.types[store->spec().type].name] +=
        bytes - std::min(bytes, store->index().bucket_bytes());
  }
  for (TableId table = 0; table < p.network.tables.size(); ++table) {
    const Counter* const bytes = p.derivations.bytes(table);
    if (bytes == nullptr) continue;
    for (const RuleId rule : p.network.stores[p.network.tables[table].primary].rules)
      statistics.rules[rule].state_bytes += bytes->get();
  }
  statistics.stale_writes += p.stale_writes.get();
  statistics.refused_keys += p.refused_keys.get();
}

}  // namespace weir
