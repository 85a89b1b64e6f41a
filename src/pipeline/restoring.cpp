#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include "core/packing.h"
#include "pipeline/fan_out.h"
#include "pipeline/saving.h"

namespace weir {
namespace {

/// `take` runs on another thread, since decompressing a block costs as much as decoding it.
void for_each_block(const BlockReader& read, const std::function<void(std::string)>& take) {
  FanOut<std::string> blocks(1, [&](std::string& block, std::uint32_t) { take(std::move(block)); });
  while (!(blocks.free_slot() = read()).empty()) blocks.publish();
  blocks.drain();
}

struct RoutedRow {
  const Value* columns;
  Time time;
  Age age;
};

/// What a block has for one memory, by worker.
using RoutedRows = std::vector<std::vector<RoutedRow>>;

/// Puts the rows of a stored memory into one of its heirs, on the workers that they now belong to.
class MemoryRestorer {
 public:
  MemoryRestorer(const Heir& heir, std::uint64_t rows, Stages& stages)
      : heir_(heir), entry_(*heir.entry), shards_(stages.shards_of(entry_.stage)) {
    const bool is_divided = entry_.placement == Placement::Kind::keyed;
    // Hashing divides almost evenly.
    const std::uint64_t share = is_divided ? rows / shards_.size() + rows / shards_.size() / 32 : rows;
    for (std::uint32_t worker = 0; worker < shards_.size(); ++worker) {
      shards_[worker]->context_at_rest();
      parts_.push_back(shards_[worker]->access(entry_, heir.missing));
      const bool is_elsewhere =
          entry_.placement == Placement::Kind::one && worker != entry_.home % shards_.size();
      parts_.back().prepare();
      // Each row may have a key of its own, and growing a large index costs more than filling it.
      if (parts_.back().index != nullptr && !is_elsewhere) parts_.back().index->reserve(share);
    }
  }

  /// Each row is its time, its age and its columns.
  void route(std::span<const Value> values, std::size_t row_width, Context& context,
             RoutedRows& routed) const {
    routed.resize(parts_.size());
    for (std::vector<RoutedRow>& rows : routed) rows.clear();
    for (; !values.empty(); values = values.subspan(row_width)) {
      auto* const columns = context.arena->allocate<Value>(heir_.recipes.size());
      context.fact = values.data() + 2;
      for (Value* next = columns; const Recipe& recipe : heir_.recipes)
        *next++ = recipe(context, values[0].integer());
      context.fact = columns;
      const RoutedRow row{columns, values[0].integer(), Age::of(values[1].large())};
      if (const std::uint16_t worker = worker_of(row.age, context); worker != Item::kEveryWorker) {
        routed[worker].push_back(row);
      } else {
        for (std::vector<RoutedRow>& rows : routed) rows.push_back(row);
      }
    }
  }

  /// Each worker's rows may be stored from another thread.
  void store(std::span<const RoutedRow> rows, std::uint32_t worker, bool are_last) const {
    constexpr std::size_t kRowsAhead = 12;
    const MemoryAccess& part = parts_[worker];
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (part.index != nullptr && i + kRowsAhead < rows.size())
        part.index->prefetch_bucket(part.index->hash_of(rows[i + kRowsAhead].columns));
      part.restore(rows[i].columns, rows[i].time, rows[i].age);
    }
    shards_[worker]->context_at_rest();
    if (are_last && part.index != nullptr) part.index->fit();
  }

 private:
  std::uint16_t worker_of(Age age, Context& context) const {
    const auto workers = static_cast<std::uint32_t>(shards_.size());
    if (workers == 1) return 0;
    if (entry_.placement == Placement::Kind::copied) return Item::kEveryWorker;
    if (entry_.placement == Placement::Kind::keyed) return owner_of(hash(entry_.key(context)), workers);
    return static_cast<std::uint16_t>(
        (entry_.placement == Placement::Kind::one ? entry_.home : age.overall()) % workers);
  }

  const Heir& heir_;
  const CatalogEntry& entry_;
  std::span<const std::unique_ptr<Shard>> shards_;
  std::vector<MemoryAccess> parts_;  ///< By worker.
};

/// A block of one memory's rows. One thread decodes it, and then each worker's share is stored by another.
class RowBlock {
 public:
  /// `rows_left` goes down by those that it has.
  void decode(std::string bytes, std::size_t row_width, std::span<const MemoryRestorer> restorers, Time clock,
              std::uint64_t& rows_left) {
    bytes_ = std::move(bytes);
    arena_.reset();
    values_.clear();
    Unpacker in(bytes_);
    in.integer();  // The memory's index.
    while (!in.rest().empty()) values_.push_back(in.value(arena_));
    require_sound(values_.size() % row_width == 0);
    rows_left -= values_.size() / row_width;
    is_last_ = rows_left == 0;

    restorers_ = restorers;
    routed_.resize(restorers.size());
    Context context{.now = clock, .arena = &arena_};
    for (auto&& [restorer, routed] : std::views::zip(restorers, routed_))
      restorer.route(values_, row_width, context, routed);
  }

  void store(std::uint32_t worker) const {
    for (const auto& [restorer, routed] : std::views::zip(restorers_, routed_))
      restorer.store(routed[worker], worker, is_last_);
  }

 private:
  std::string bytes_;
  Arena arena_;
  std::vector<Value> values_;
  std::span<const MemoryRestorer> restorers_;
  std::vector<RoutedRows> routed_;  ///< By restorer.
  bool is_last_ = false;
};

/// Parses again the objects that wait for order. Rules that need not wait have met them already, and each
/// object must meet one version of a rule.
class HeldRestorer {
 public:
  explicit HeldRestorer(Generation& generation)
      : generation_(generation), barred_(generation.network.rules.rules.size()), owed_(barred_.size()) {
    const Network& network = generation.network;
    for (RuleId id = 0; id < barred_.size(); ++id) ids_[network.rules.rules[id].name] = id;
    const Network& earlier = generation.earlier_rules->network();
    for (RuleId before = 0; before < earlier.rules.rules.size(); ++before) {
      const auto now = ids_.find(earlier.rules.rules[before].name);
      if (now == ids_.end() || skips_order(earlier, before) == skips_order(network, now->second)) continue;
      (skips_order(earlier, before) ? barred_ : owed_)[now->second] = true;
    }
    sender_->options.future = kNever;
  }

  void restore(Unpacker& in, bool has_arrival) {
    const auto chunk = std::make_shared<Chunk>();
    chunk->sender = sender_;
    chunk->now = has_arrival ? in.integer() : generation_.sequencer.wall_time();
    chunk->barred = barred_;
    std::vector<bool> owed = owed_;
    for (std::size_t left = in.count(); left > 0; --left) {
      const auto rule = ids_.find(in.text());
      if (rule == ids_.end()) continue;
      chunk->barred[rule->second] = !skips_order(generation_.network, rule->second);
      owed[rule->second] = false;
    }
    if (!std::ranges::contains(chunk->barred, true)) chunk->barred.clear();

    std::string lines;
    std::vector<std::pair<Time, bool>> times;
    while (!in.rest().empty()) {
      const Time time = in.integer();
      times.emplace_back(time, in.flag());
      lines.append(in.text()) += '\n';
    }
    require_sound(!times.empty());
    chunk->block = *Framer().take(lines);
    generation_.stages.parse_again(*chunk, owed);
    require_sound(chunk->objects() == times.size());
    if (generation_.network.has_time()) set_times(*chunk, times);
    generation_.sequencer.hold_again(chunk);
  }

 private:
  static bool skips_order(const Network& network, RuleId rule) {
    return network.has_time() && network.plan.unit_of(rule).stage == Plan::kStatelessStage;
  }

  /// They keep their places, even if the rules now read another time.
  static void set_times(Chunk& chunk, const std::vector<std::pair<Time, bool>>& times) {
    for (std::size_t object = 0; object < times.size(); ++object) {
      chunk.arrivals[object].time = times[object].first;
      chunk.arrivals[object].has_own_time = times[object].second ? 1 : 0;
    }
    for (Lane& lane : chunk.lanes) {
      for (Item& item : lane.items)
        item.time = times[item.object].second ? times[item.object].first : kNoTime;
    }
  }

  Generation& generation_;
  absl::flat_hash_map<std::string_view, RuleId> ids_;
  std::vector<bool> barred_;
  std::vector<bool> owed_;  ///< Rules that would have met them later, and now wait no more.
  std::shared_ptr<SenderState> sender_ = std::make_shared<SenderState>();
};

}  // namespace

std::vector<bool> restore_content(Generation& generation, const BlockReader& read, Senders& senders,
                                  const Handover& handover) {
  const std::string position = read();
  Unpacker in(position);
  const Time clock = in.integer();
  const std::uint64_t newest_age = in.number();
  generation.publisher.restore(in);
  generation.sequencer.restore(in, senders);
  const std::vector<MemoryOutline>& memories = generation.inheritance->earlier_memories();
  std::vector<std::uint64_t> rows(memories.size());
  for (std::uint64_t& count : rows) count = in.number();

  const Inheritance::Division division = generation.inheritance->divide(rows, handover);
  const bool has_same_rules = &generation.earlier_rules->checked() == &generation.rules.checked();
  generation.stages.begin_restoring(clock, newest_age, generation.sequencer.last_root());
  std::vector<std::vector<MemoryRestorer>> restorers(memories.size());
  // Before the run begins all is as new, and a `not` has yet to warm up.
  for (std::size_t index = 0; index < memories.size() && clock != kNoTime; ++index) {
    if (rows[index] == 0 && memories[index].kind != MemoryKind::warm_ups) continue;
    if (has_same_rules && rows[index] > 0 && division.heirs[index].empty())
      throw BadState(
          fmt::format("the stored state of '{}' does not fit its rules", memories[index].owners.at(0)));
    for (const Heir& heir : division.heirs[index])
      restorers[index].emplace_back(heir, rows[index], generation.stages);
  }

  HeldRestorer held(generation);
  FanOut<RowBlock> decoded(generation.stages.workers(), &RowBlock::store);
  for_each_block(read, [&](std::string bytes) {
    Unpacker block(bytes);
    const std::int64_t index = block.integer();
    if (index == kHeldObjects || index == kHeldObjectsWithArrival) {
      decoded.drain();
      return held.restore(block, index == kHeldObjectsWithArrival);
    }
    require_sound(index >= 0 && index < std::ssize(memories));
    decoded.free_slot().decode(std::move(bytes), 2 + memories[index].columns.size(), restorers[index], clock,
                               rows[index]);
    decoded.publish();
  });
  decoded.drain();
  require_sound(std::ranges::count(rows, 0) == std::ssize(rows));
  generation.stages.end_restoring();
  generation.earlier_rules.reset();
  return division.keeps_state;
}

}  // namespace weir
