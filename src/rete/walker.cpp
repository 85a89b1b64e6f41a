#include "rete/walker.h"

#include <absl/container/flat_hash_map.h>

#include <ranges>

#include "rete/partition.h"

namespace weir {

Walker::Walker(Partition& partition) : partition_(partition), gatherings_(partition.network.nodes.size()) {
  for (const Node& node : partition.network.nodes) {
    if (partition.holds(node) && node.kind == Node::Kind::aggregate && !node.incremental) {
      gatherings_[node.id] = std::make_unique<Gathering>(node, nullptr);
    }
  }
}

void Walker::trigger(const Node& node, const Value* columns, Age age) {
  Context& context = partition_.context;
  context.fact = columns;
  if (!node.probe.residual.holds(context)) return;
  if (node.start != kNoId) partition_.registers[node.start] = Value::of_time(context.now);
  pass_with(node, columns, age);
}

void Walker::pass(const Node& node) {
  partition_.note_errors(node.rules);
  for (const Node* child : node.children) enter(*child);
}

void Walker::enter(const Node& node) {
  Partition& p = partition_;
  if (node.kind == Node::Kind::test) {
    if (node.probe.residual.holds(p.context)) pass(node);
  } else if (node.kind == Node::Kind::let) {
    for (const Bind& bind : node.binds) p.registers[bind.target] = node.values[bind.column](p.context);
    pass(node);
  } else if (node.in_state_rule) {
    p.tokens.add(node);
  } else if (p.is_barred(node)) [[unlikely]] {
    return;
  } else if (node.next) {
    p.waits.begin(node);
  } else if (node.kind == Node::Kind::match) {
    join(node);
  } else if (node.kind == Node::Kind::terminal) {
    p.agenda.activate(node);
  } else if (node.kind == Node::Kind::aggregate) {
    aggregate(node);
  } else if (node.kind == Node::Kind::each) {
    each(node);
  } else if (finds_any(node) == (node.kind == Node::Kind::exists)) {
    pass(node);
  }
  p.note_errors(node.rules);
}

void Walker::each(const Node& node) {
  const Value list = node.values.front()(partition_.context);
  if (!list.is_list()) {
    if (!list.is_null()) partition_.context.note_error("`each` needs a list");
    return;
  }
  for (std::uint64_t index = 0; const Value& element : list.list())
    pass_with(node, &element, Age::of(index++));
}

void Walker::pass_with(const Node& node, const Value* values, Age age) {
  for (const Bind& bind : node.binds) partition_.registers[bind.target] = values[bind.column];
  if (node.age != kNoId) origin.age = partition_.ages[node.age] = age;
  pass(node);
}

void Walker::pass_with(const Node& node, Row& row) {
  origin.entity = &row;
  pass_with(node, row.values(), row.age);
}

std::uint64_t Walker::boundary_age(const Probe& since) {
  Context& context = partition_.context;
  std::uint64_t newest = 0;
  for_each_key(since, context, [&](const Value* key) {
    const Bucket* const bucket = partition_.stores[since.store]->index().find(key);
    if (bucket == nullptr) return;
    bucket->newest_first([&](const Row& row) {
      context.fact = row.values();
      if (!since.residual.holds(context)) return true;
      newest = std::max(newest, row.age.in_shard());
      return false;
    });
  });
  return newest;
}

/// The facts in scope that satisfy `where`, newest first, while `visit` returns true.
template <class Visit>
void Walker::for_each_member(const Node& node, Visit visit) {
  Partition& p = partition_;
  Index& index = p.stores[node.probe.store]->index();
  const std::uint64_t boundary = node.since ? boundary_age(*node.since) : 0;
  std::uint32_t wanted = node.nearest == 0 || node.by_width > 0 ? kNoId : node.nearest;
  const auto consider = [&](Row& row) {
    if (boundary != 0 && row.age.in_shard() <= boundary) return false;
    for (const std::uint32_t bound : node.bound_events) {
      if (p.ages[bound] == row.age) return true;
    }
    p.context.fact = row.values();
    return !node.probe.residual.holds(p.context) || (visit(row) && --wanted > 0);
  };

  std::vector<Row*> merged;
  for_each_key(node.probe, p.context, [&](const Value* key) {
    const Bucket* const bucket = index.find(key);
    if (bucket == nullptr) return;
    if (!node.probe.spread) return bucket->newest_first(consider);
    bucket->newest_first([&](Row& row) { return merged.push_back(&row), true; });
  });
  if (merged.empty()) return;
  std::ranges::sort(merged, std::greater{}, [](const Row* row) { return row->age.in_shard(); });
  for (Row* row : merged) {
    if (!consider(*row)) return;
  }
}

std::uint32_t Walker::join(const Node& node) {
  std::uint32_t found = 0;
  for_each_member(node, [&](Row& row) {
    ++found;
    pass_with(node, row);
    return true;
  });
  return found;
}

bool Walker::finds_any(const Node& node) {
  bool found = false;
  Store& store = *partition_.stores[node.probe.store];
  if (node.kind == Node::Kind::absent && partition_.context.now < store.losses().latest()) [[unlikely]] {
    for_each_key(node.probe, partition_.context,
                 [&](const Value* key) { found |= store.losses().covers(key, partition_.context.now); });
    if (found) return true;
  }
  for_each_member(node, [&](const Row&) {
    found = true;
    return false;
  });
  return found;
}

void Walker::aggregate(const Node& node) {
  Partition& p = partition_;
  Store& store = *p.stores[node.probe.store];
  if (node.incremental && node.by_width == 0) {
    const Value* const key = evaluate_all(node.probe.keys, p.context);
    if (node.since) p.windows.trim(node.probe.store, key, boundary_age(*node.since));
    pass_with_bucket(node, store.index().find(key));
  } else if (node.incremental) {
    store.for_each_group(evaluate_all(node.probe.keys, p.context),
                         [&](const Bucket& group) { pass_with_bucket(node, &group); });
  } else if (node.by_width > 0) {
    scan_groups(node);
  } else {
    Gathering& gathering = *gatherings_[node.id];
    gathering.clear();
    gather(node, gathering);
    gathering.bind(p.context, p.registers.data());
    pass(node);
  }
}

void Walker::pass_with_bucket(const Node& node, const Bucket* bucket) {
  Partition& p = partition_;
  Store& store = *p.stores[node.probe.store];
  for (const Result& result : node.results) {
    if (result.statistic == kNoId) {
      p.registers[result.target] = Value::of_integer(bucket == nullptr ? 0 : bucket->size);
    } else if (!result.deferred) {
      p.registers[result.target] = store.statistic(bucket, result.statistic, p.context);
    }
  }
  if (node.by_width == 0) return pass(node);
  origin.group = bucket->newest->values();
  pass_with(node, origin.group + store.spec().join_width, bucket->newest->age);
}

void Walker::add_oldest_first(const std::vector<const Row*>& newest_first, Gathering& gathering) {
  for (const Row* row : std::views::reverse(newest_first)) {
    partition_.context.fact = row->values();
    gathering.add(partition_.context);
  }
}

void Walker::gather(const Node& node, Gathering& gathering) {
  members_.clear();
  for_each_member(node, [&](const Row& row) { return members_.push_back(&row), true; });
  add_oldest_first(members_, gathering);
}

void Walker::scan_groups(const Node& node) {
  Partition& p = partition_;
  absl::flat_hash_map<Value, std::vector<const Row*>, ValueHash, ValueEqual> groups;
  for_each_member(node, [&](const Row& row) {
    const Value* const by = evaluate_all(node.by, p.context);
    if (has_null(by, node.by_width)) return true;
    auto& members = groups[Value::of_list({by, node.by_width})];
    if (node.nearest == 0 || members.size() < node.nearest) members.push_back(&row);
    return true;
  });
  Gathering& gathering = *gatherings_[node.id];
  for (const auto& [by, members] : groups) {
    gathering.clear();
    add_oldest_first(members, gathering);
    gathering.bind(p.context, p.registers.data());
    pass_with(node, by.list().data(), members.front()->age);
  }
}

void Walker::complete(const Terminal& terminal) {
  Partition& p = partition_;
  for (const NodeId id : terminal.deferred) {
    const Node& node = p.network.nodes[id];
    const std::size_t join_width = node.probe.keys.size();
    auto* const key = p.scratch.allocate<Value>(join_width + node.by_width);
    std::copy_n(evaluate_all(node.probe.keys, p.context), join_width, key);
    for (const Bind& bind : node.binds) key[join_width + bind.column] = p.registers[bind.target];
    Store& store = *p.stores[node.probe.store];
    const Bucket* const bucket = store.index().find(key);
    for (const Result& result : node.results) {
      if (result.function == AggregateFunction::collect)
        p.registers[result.target] = store.statistic(bucket, result.statistic, p.context);
    }
  }
}

}  // namespace weir
