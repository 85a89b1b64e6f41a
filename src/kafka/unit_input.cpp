#include "kafka/unit_input.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/network.h"

namespace weir {
namespace {

/// Merged topics take turns of this much event time. Shorter turns would make smaller chunks, and longer
/// ones keep the clock further back.
constexpr Duration kMergeTurn = 100 * kMillisecond;

/// A restored sender keeps its options, so one with other options must have another name.
std::string keyed_sender_name(const KafkaSourceOptions& options) {
  return fmt::format("{} {} {} {}", options.topic, options.sender.reorder, options.sender.idle,
                     options.sender.future);
}

bool deletes_on_tombstone(const KafkaSourceOptions& options, const CheckedRules& rules) {
  if (!options.is_broadcast || options.key.empty()) return false;
  const Type& type = rules.types[*type_named(rules, options.entity)];
  bool reads_it = false;
  if (type.remove)
    for_each_reference(*type.remove,
                       [&](const Reference& read) { reads_it |= read.field.path == "tombstone"; });
  return reads_it;
}

/// The turn that a topic's watermark is in.
std::int64_t merge_turn_of(const Feed& feed) {
  const Time watermark = after(feed.cursor().newest, -feed.options().sender.reorder);
  return watermark / kMergeTurn - (watermark % kMergeTurn < 0 ? 1 : 0);
}

}  // namespace

bool must_read_again(const KafkaSourceOptions& source, const Rules& before, const Rules& now) {
  if (!source.is_broadcast) return false;
  const std::optional<TypeId> old_id = type_named(before.checked(), source.entity);
  if (!old_id) return true;
  const Type& old_type = before.checked().types[*old_id];
  const Type& type = now.checked().types[*type_named(now.checked(), source.entity)];
  return old_type.key != type.key || old_type.fields != type.fields;
}

UnitInput::UnitInput(const std::vector<KafkaTopic>& topics, std::int32_t unit) {
  for (const KafkaTopic& topic : topics) {
    if (!topic.options.is_broadcast) partitions_.push_back({Feed(topic, unit)});
  }
  keyed_ = partitions_.size();
  for (const KafkaTopic& topic : topics) {
    for (std::int32_t number = 0; topic.options.is_broadcast && number < topic.partitions; ++number)
      partitions_.push_back({Feed(topic, number)});
  }
}

void UnitInput::save_cursors(Packer& out) const {
  out(partitions_.size());
  for (const Partition& partition : partitions_) {
    const FeedCursor cursor = partition.feed.cursor();
    out(partition.feed.options().topic, partition.feed.options().entity, partition.feed.partition(),
        cursor.offset, cursor.lines, cursor.newest);
  }
}

void UnitInput::restore_cursors(Unpacker& in) {
  for (Partition& partition : partitions_) partition.feed.start_at({});
  for (std::size_t left = in.count(); left > 0; --left) {
    const std::string_view topic = in.text();
    const std::string_view entity = in.text();
    const std::int64_t number = in.integer();
    const FeedCursor cursor{in.integer(), in.number(), in.integer()};
    for (Partition& partition : partitions_) {
      Feed& feed = partition.feed;
      if (feed.partition() == number && feed.options().topic == topic && feed.options().entity == entity)
        feed.start_at(cursor);
    }
  }
}

void UnitInput::connect(Engine& engine, Time now) {
  engine_ = &engine;
  for (Partition& partition : keyed()) {
    Feed& feed = partition.feed;
    SenderOptions options = feed.options().sender;
    options.source = feed.source();
    options.name = keyed_sender_name(feed.options());
    partition.sender = engine.adopt(options.source, options.name, now);
    if (partition.sender) continue;
    partition.sender = engine.open(std::move(options), now);
    feed.start_at({.offset = feed.cursor().offset});
  }
}

void UnitInput::use(const Rules& rules) {
  for (Partition& partition : partitions_)
    partition.takes_tombstones = deletes_on_tombstone(partition.feed.options(), rules.checked());
  const bool never_idle = std::ranges::all_of(
      keyed(), [](const Partition& partition) { return partition.feed.options().sender.idle == kNever; });
  for (Partition& partition : keyed()) partition.sender->expect_more(true);  // Until a tick knows better.
  scanner_.reset();
  if (keyed_ > 1 && never_idle && rules.network().has_time()) scanner_.emplace(rules);
}

bool UnitInput::is_loading() const {
  return std::ranges::any_of(std::span(partitions_).subspan(keyed_), [](const Partition& broadcast) {
    return broadcast.feed.cursor().offset < broadcast.end_at_start;
  });
}

bool UnitInput::feed(Time now, bool with_events) {
  bool has_fed = false;
  for (Partition& partition : std::span(partitions_).subspan(keyed_))
    has_fed |= feed_broadcast(partition, now);
  if (!with_events || is_loading()) return has_fed;
  if (scanner_) return feed_merged(now) || has_fed;
  for (Partition& partition : keyed()) {
    for (; partition.feed.waiting() > 0 && partition.sender->has_room([] {}); has_fed = true)
      partition.feed.send(*partition.sender, now);
  }
  return has_fed;
}

/// The sender is open only meanwhile, or it would hold the clock. Its name is for `locate`.
bool UnitInput::feed_broadcast(Partition& partition, Time now) {
  Feed& feed = partition.feed;
  if (feed.waiting() == 0) return false;
  const std::string name = fmt::format("{} {}", feed.partition(), feed.cursor().lines);
  const auto sender =
      engine_->open_table(feed.options().entity, {.source = feed.source(), .name = name}, now);
  while (feed.waiting() > 0) {
    if (!sender->has_room([] {})) engine_->flush();
    feed.send(*sender, now);
  }
  return true;
}

/// What is late, and the order of equal times, depend on how senders interleave. So the topic that is
/// furthest behind always goes next, and the others wait for it, as the clock would anyway.
bool UnitInput::feed_merged(Time now) {
  for (Partition& partition : keyed())
    partition.feed.scan(*scanner_, after(now, partition.feed.options().sender.future));
  for (bool has_fed = false;; has_fed = true) {
    Partition& next = *std::ranges::min_element(
        keyed(), {}, [](const Partition& partition) { return merge_turn_of(partition.feed); });
    if (next.feed.waiting() == 0) return has_fed;
    if (!next.sender->has_room([] {})) engine_->flush();
    next.feed.send(*next.sender, now,
                   after((merge_turn_of(next.feed) + 1) * kMergeTurn, next.feed.options().sender.reorder));
  }
}

void UnitInput::tick(Time asked_at, bool follows_outage) {
  if (is_loading()) return;
  for (Partition& partition : keyed())
    partition.sender->expect_more(follows_outage || scanner_ ||
                                  partition.feed.cursor().offset < partition.end);
  engine_->tick(asked_at);
}

void UnitInput::locate(Reject& reject) const {
  for (const Partition& partition : partitions_) {
    const Feed& feed = partition.feed;
    if (feed.source() != reject.source) continue;
    std::uint64_t lines_before = 0;
    if (feed.options().is_broadcast) {
      const std::string prefix = fmt::format("{} ", feed.partition());
      if (!reject.sender.starts_with(prefix)) continue;
      lines_before = std::stoull(reject.sender.substr(prefix.size()));
    }
    reject.sender = fmt::format("{}[{}]", feed.options().topic, feed.partition());
    reject.line = static_cast<std::uint64_t>(feed.offset_of(lines_before + reject.line));
    return;
  }
}

}  // namespace weir
