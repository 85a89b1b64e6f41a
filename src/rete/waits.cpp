#include "rete/waits.h"

#include "core/time_text.h"
#include "rete/partition.h"

namespace weir {
namespace {

/// The extension of a wait that needs more than its registers.
struct Progress {
  std::unique_ptr<Gathering> gathered;
  std::uint32_t found = 0;
  LeftMemory::Proxies proxies;
};

}  // namespace

/// The waits at one node. A row's time is its deadline; its first age is the row's, and the rest are extras.
class Waits::Room {
 public:
  Room(Partition& partition, const Node& node)
      : p_(partition),
        node_(node),
        open_(partition.node_counters[node.id].waits),
        has_progress_(LeftMemory::has_proxies(node) || node.kind == Node::Kind::aggregate ||
                      (node.kind == Node::Kind::match && node.nearest > 1)),
        extra_ages_(node.memory.ages.empty() ? 0 : static_cast<std::uint32_t>(node.memory.ages.size() - 1)),
        memory_(node, has_progress_ ? sizeof(Progress) : 0, extra_ages_,
                partition.node_counters[node.id].bytes),
        deadlines_(partition.timers, Timeline::Phase::resume, memory_.rows(), 0, row_index(),
                   [this](Row& wait) { expire(wait); }) {
    partition.memory_limit.add({&partition.node_counters[node.id].bytes, node.rules, [this] {
                                  return deadlines_.drop_first([this](Row& wait) { leave(wait); });
                                }});
  }

  ~Room() {
    if (has_progress_ || extra_ages_ > 0) deadlines_.for_each([&](Row& wait) { leave(wait); });
  }

  const LeftMemory& memory() const { return memory_; }

  void begin() {
    Progress progress = no_progress();
    if (node_.probe.store != kNoId && look_back(progress)) return;

    const std::optional<Duration> length =
        node_.period > 0 ? node_.period : to_duration(node_.next(p_.context));
    if (!length) return void(p_.context.note_error("`next` needs a duration or a number of seconds"));
    Time deadline = after(p_.context.now, *length);
    if (node_.within)
      deadline = std::min(deadline, after(p_.registers[node_.start].integer(), *node_.within));
    if (deadline <= p_.context.now) return pass_at_deadline(progress.gathered.get());

    const std::vector<std::uint32_t>& ages = node_.memory.ages;
    auto* const extra = p_.scratch.allocate<Value>(extra_ages_);
    for (std::uint32_t i = 0; i < extra_ages_; ++i)
      extra[i] = Value::of_unsigned(p_.ages[ages[i + 1]].retain().bits());
    Row& wait = memory_.make(p_.context, {extra, extra_ages_}, deadline,
                             ages.empty() ? Age() : p_.ages[ages.front()]);
    enter(wait, std::move(progress));
  }

  void feed(const Item& item, Age age) {
    memory_.for_each(LeftMemory::Side::facts, item.columns, item.hash, [&](Row& wait) {
      if (accepts(node_.probe, wait, item) && take(wait, item, age)) cancel(wait);
    });
  }

  void end(const Item& item) {
    memory_.for_each(LeftMemory::Side::boundary, item.columns, item.hash, [&](Row& wait) {
      if (!accepts(*node_.until, wait, item)) return;
      if (node_.kind == Node::Kind::aggregate) pass_gathered(*wait.extension<Progress>().gathered);
      cancel(wait);
    });
  }

  void swap(Room& other) noexcept {
    memory_.swap(other.memory_);
    deadlines_.swap(other.deadlines_);
  }

  MemoryAccess access() {
    return {.list = lister_of(deadlines_),
            .columns = std::bind_front(&Room::saved_columns, this),
            .restore = std::bind_front(&Room::restore_saved, this),
            .index = row_index()};
  }

 private:
  /// Null for waits on `in`, whose keys are in their proxies and not in their rows.
  Index* row_index() { return node_.probe.spread ? nullptr : &memory_.fact_index(); }

  Progress no_progress() {
    if (node_.kind != Node::Kind::aggregate) return {};
    return {std::make_unique<Gathering>(node_, &p_.node_counters[node_.id].bytes)};
  }

  /// The wait's registers are those in hand.
  void enter(Row& wait, Progress progress) {
    if (has_progress_) new (&wait.extension<Progress>()) Progress(std::move(progress));
    memory_.link(wait, p_.context);
    deadlines_.add(wait);
    open_.add();
  }

  const Value* saved_columns(Row& wait) {
    auto* const ages = p_.scratch.allocate<Age>(extra_ages_);
    for (std::uint32_t i = 0; i < extra_ages_; ++i) ages[i] = Age::from_bits(memory_.extra(wait)[i].large());
    auto* const columns = p_.scratch.allocate<Value>(memory_.width() + 2 + node_.results.size());
    Value* next = std::copy_n(wait.values(), memory_.width(), columns);
    *next++ = ages_to_column({ages, extra_ages_}, p_.scratch);
    *next = Value::of_integer(has_progress_ ? wait.extension<Progress>().found : 0);
    if (node_.kind == Node::Kind::aggregate) wait.extension<Progress>().gathered->save(next, p_.scratch);
    return columns;
  }

  void restore_saved(const Value* columns, Time deadline, Age age) {
    auto* const values = p_.scratch.allocate<Value>(memory_.width() + extra_ages_);
    Value* extra = std::copy_n(columns, memory_.width(), values);
    const Value* const rest = columns + memory_.width();
    for (const Age other : ages_of_column(rest[0], extra_ages_, p_.scratch))
      *extra++ = Value::of_unsigned(other.bits());
    Progress progress = no_progress();
    if (progress.gathered) {
      progress.gathered->load(rest + 1);
    } else {
      progress.found = static_cast<std::uint32_t>(rest[1].integer());
    }
    Row& wait = *memory_.rows().make(values, deadline, age);
    restore(wait);
    enter(wait, std::move(progress));
  }

  /// Whether what lies behind settles the match, so that it need not wait.
  bool look_back(Progress& progress) {
    if (node_.kind == Node::Kind::match) {
      progress.found = p_.walker.join(node_);
      return is_full(progress.found);
    }
    if (node_.kind == Node::Kind::aggregate) {
      p_.walker.gather(node_, *progress.gathered);
      if (!is_full(progress.gathered->size())) return false;
      pass_gathered(*progress.gathered);
      return true;
    }
    const bool found = p_.walker.finds_any(node_);
    if (found && node_.kind == Node::Kind::exists) p_.walker.pass(node_);
    return found;
  }

  bool is_full(std::uint64_t found) const { return node_.nearest != 0 && found >= node_.nearest; }

  void restore(const Row& wait) {
    memory_.restore(wait, p_.registers.data());
    const std::vector<std::uint32_t>& ages = node_.memory.ages;
    if (!ages.empty()) p_.ages[ages.front()] = wait.age;
    for (std::uint32_t i = 0; i < extra_ages_; ++i)
      p_.ages[ages[i + 1]] = Age::from_bits(memory_.extra(wait)[i].large());
  }

  bool accepts(const Probe& probe, const Row& wait, const Item& item) {
    restore(wait);
    p_.context.fact = item.columns;
    return probe.residual.holds(p_.context);
  }

  /// Whether the event is the last that this wait takes.
  bool take(Row& wait, const Item& item, Age age) {
    if (node_.kind == Node::Kind::match) {
      p_.walker.pass_with(node_, item.columns, age);
      return is_full(has_progress_ ? ++wait.extension<Progress>().found : 1);
    }
    if (node_.kind == Node::Kind::aggregate) {
      Gathering& gathered = *wait.extension<Progress>().gathered;
      gathered.add(p_.context);
      if (!is_full(gathered.size())) return false;
      pass_gathered(gathered);
    } else if (node_.kind == Node::Kind::exists) {
      p_.walker.pass(node_);
    }
    return true;
  }

  void pass_gathered(const Gathering& gathered) {
    gathered.bind(p_.context, p_.registers.data());
    p_.walker.pass(node_);
  }

  void pass_at_deadline(const Gathering* gathered) {
    if (node_.kind == Node::Kind::aggregate) pass_gathered(*gathered);
    if (node_.kind == Node::Kind::absent) p_.walker.pass(node_);
  }

  void expire(Row& wait) {
    if (node_.kind == Node::Kind::aggregate || node_.kind == Node::Kind::absent) {
      restore(wait);
      pass_at_deadline(has_progress_ ? wait.extension<Progress>().gathered.get() : nullptr);
    }
    leave(wait);
  }

  void cancel(Row& wait) {
    leave(wait);
    deadlines_.cancel(wait);
  }

  void leave(Row& wait) {
    memory_.unlink(wait);
    for (std::uint32_t i = 0; i < extra_ages_; ++i) Age::from_bits(memory_.extra(wait)[i].large()).release();
    if (has_progress_) wait.extension<Progress>().~Progress();
    open_.subtract();
  }

  Partition& p_;
  const Node& node_;
  Counter& open_;
  bool has_progress_;
  std::uint32_t extra_ages_;
  LeftMemory memory_;
  Timeline deadlines_;
};

Waits::Waits(Partition& partition)
    : rooms_(
          make_node_states<Room>(partition, [](const Node& node) { return static_cast<bool>(node.next); })) {}

Waits::~Waits() = default;

void Waits::begin(const Node& node) { rooms_[node.id]->begin(); }
void Waits::feed(NodeId node, const Item& item, Age age) { rooms_[node]->feed(item, age); }
void Waits::end(NodeId node, const Item& item) { rooms_[node]->end(item); }
const LeftMemory& Waits::memory(NodeId node) const { return rooms_[node]->memory(); }

MemoryAccess Waits::access(NodeId node) { return rooms_[node]->access(); }

void Waits::take_over(NodeId node, Waits& from, NodeId from_node) {
  rooms_[node]->swap(*from.rooms_[from_node]);
}

}  // namespace weir
