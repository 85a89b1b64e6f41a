#include "rete/tallies.h"

#include "rete/partition.h"

namespace weir {

/// A row for each group, with the spelling and the age of its newest member.
class Tallies::Window {
 public:
  Window(Partition& partition, const Node& node)
      : p_(partition),
        node_(node),
        rows_(sizeof(Tally), node.by_width, partition.node_counters[node.id].bytes),
        groups_(node.by_width, partition.node_counters[node.id].bytes),
        ends_(partition.timers, Timeline::Phase::resume, partition.node_counters[node.id].bytes,
              [](Window& window) { window.close(); }) {}

  ~Window() {
    for (Row* group : in_order_) rows_.destroy<Tally>(*group);
  }

  void add(const Item& item, Age age) {
    p_.context.fact = item.columns;
    if (!node_.probe.residual.holds(p_.context) || p_.is_barred(node_)) return;
    if (Row* const group = groups_.newest(item.columns, item.hash)) {
      Gathering& tally = *group->extension<Tally>();
      if (p_.memory_limit.blames(p_.node_counters[node_.id].bytes) && tally.can_grow()) [[unlikely]]
        return count_shed();
      rows_.overwrite(*group, item.columns, 0, age);
      tally.add(p_.context);
    } else if (groups_.empty() || !p_.memory_limit.is_full()) {
      add_group(item.columns, item.hash, age).add(p_.context);
    } else {
      count_shed();
    }
  }

  Trail trail() const {
    return {&groups_, &rows_, [](Row& group, bool is_last, const Value*) {
              const Gathering* const gathering = group.extension<Tally>().get();
              is_last ? gathering->prefetch_parts() : prefetch_bytes(gathering, sizeof(Gathering));
            }};
  }

  MemoryAccess access() {
    return {.list = [this](std::vector<Row*>& rows) { rows.append_range(in_order_); },
            .columns =
                [this](Row& group) {
                  auto* const columns = p_.scratch.allocate<Value>(node_.by_width + 1 + node_.results.size());
                  group.extension<Tally>()->save(std::copy_n(group.values(), node_.by_width, columns),
                                                 p_.scratch);
                  return columns;
                },
            .restore =
                [this](const Value* columns, Time, Age age) {
                  add_group(columns, groups_.hash_of(columns), age).load(columns + node_.by_width);
                },
            .index = &groups_};
  }

 private:
  using Tally = std::unique_ptr<Gathering>;

  void count_shed() {
    for (const RuleId rule : node_.rules) p_.rule_counters[rule].shed.add();
  }

  Gathering& add_group(const Value* by, KeyHash hash, Age age) {
    if (groups_.empty()) {
      const Duration into = p_.context.now % node_.period;
      ends_.set(*this, after(p_.context.now, into < 0 ? -into : node_.period - into));
    }
    Row& group =
        *rows_.make(by, 0, age, std::make_unique<Gathering>(node_, &p_.node_counters[node_.id].bytes));
    groups_.insert(group, hash);
    in_order_.push_back(&group);
    return *group.extension<Tally>();
  }

  void close() {
    if (node_.start != kNoId) p_.registers[node_.start] = Value::of_time(p_.context.now);
    groups_.clear();
    for (Row* row : std::exchange(in_order_, {})) {
      Row& group = *row;
      group.extension<Tally>()->bind(p_.context, p_.registers.data());
      p_.walker.pass_with(node_, group.values(), group.age);
      rows_.destroy<Tally>(group);
    }
  }

  Partition& p_;
  const Node& node_;
  RowPool rows_;
  Index groups_;
  std::vector<Row*> in_order_;  ///< As they were made, which is roughly how they lie in memory.
  Alarms<Window> ends_;
};

Tallies::Tallies(Partition& partition)
    : windows_(make_node_states<Window>(partition,
                                        [](const Node& node) { return node.kind == Node::Kind::every; })) {}

Tallies::~Tallies() = default;

void Tallies::add(NodeId node, const Item& item, Age age) { windows_[node]->add(item, age); }

Trail Tallies::trail(NodeId node) const { return windows_[node]->trail(); }

MemoryAccess Tallies::access(NodeId node) { return windows_[node]->access(); }

}  // namespace weir
