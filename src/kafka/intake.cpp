#include "kafka/intake.h"

#include <algorithm>
#include <ranges>

#include "io/wall_clock.h"

namespace weir {
namespace {

constexpr std::size_t kBytesPerStep = std::size_t{112} << 10;
/// A partition is paused when more than the first of these waits in it, and resumed below the second.
constexpr std::size_t kMostWaitingBytes = std::size_t{4} << 20;
constexpr std::size_t kFewWaitingBytes = std::size_t{1} << 20;
constexpr Duration kTimeToMeetGoals = 300 * kMillisecond;

}  // namespace

Intake::Intake(GroupConsumer& consumer, const KafkaUnits& units)
    : consumer_(consumer),
      units_(units),
      readers_(readers_in(units)),
      watcher_(consumer, starts()),
      last_answer_(steady_time()) {
  consumer.fetch(starts());
}

Intake::ReadersByPartition Intake::readers_in(const KafkaUnits& units) {
  ReadersByPartition readers;
  for (const auto& unit : units) {
    for (UnitInput::Partition& partition : unit->input().partitions())
      readers[{partition.feed.options().topic, partition.feed.partition()}].push_back(&partition);
  }
  return readers;
}

PartitionList Intake::starts() const {
  const auto fetched = [](const UnitInput::Partition* partition) { return partition->feed.fetched(); };
  PartitionList list;
  for (const auto& [name, readers] : readers_)
    list.add(name.first, name.second, std::ranges::min(readers | std::views::transform(fetched)));
  return list;
}

void Intake::deliver(const rd_kafka_message_t& message) {
  if (message.rkt != last_topic_ || message.partition != last_partition_) {
    const auto found = readers_.find({rd_kafka_topic_name(message.rkt), message.partition});
    if (found == readers_.end()) return;
    last_topic_ = message.rkt;
    last_partition_ = message.partition;
    last_readers_ = &found->second;
  }
  for (UnitInput::Partition* partition : *last_readers_) {
    if (message.err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      partition->feed.reach(message.offset);
    } else if (message.payload != nullptr) {
      partition->feed.take(message.offset, {static_cast<const char*>(message.payload), message.len});
    } else {
      partition->feed.take_tombstone(message.offset, {static_cast<const char*>(message.key), message.key_len},
                                     partition->takes_tombstones);
    }
  }
}

void Intake::step(Duration longest_wait, bool may_feed) {
  constexpr std::size_t kBytesPerMessage = 16;  // So that a run of empty ones also ends a step.
  last_topic_ = nullptr;
  int wait = std::exchange(has_fed_part_, false) ? 1 : std::max(1, in_milliseconds(longest_wait));
  std::size_t bytes = 0;
  while (bytes < kBytesPerStep) {
    const FetchedMessage message = consumer_.poll(std::exchange(wait, 0));
    if (!message) break;
    deliver(*message);
    bytes += message->len + kBytesPerMessage;
  }
  const Time now = wall_time();
  for (const auto& unit : units_) feed(*unit, now, may_feed);
}

bool Intake::has_met_goals() const {
  return std::ranges::all_of(readers_, [](const auto& entry) {
    const UnitInput::Partition& partition = *entry.second.front();
    return partition.is_paused || partition.feed.fetched() >= partition.goal;
  });
}

bool Intake::is_behind() const {
  return steady_time() - goals_set_at_ > kTimeToMeetGoals && !has_met_goals();
}

void Intake::feed(KafkaUnit& unit, Time now, bool may_feed) {
  const bool has_fed = unit.input().feed(now, may_feed);
  for (UnitInput::Partition& partition : unit.input().keyed()) {
    const Feed& feed = partition.feed;
    if (!partition.is_paused && feed.waiting_bytes() > kMostWaitingBytes) {
      // Pausing throws away what is fetched, so it is not for an engine that is merely busy.
      unit.flush();
      unit.input().feed(now, may_feed);
    }
    has_fed_part_ |= has_fed && feed.waiting() > 0;
    const bool is_full = feed.waiting_bytes() > (partition.is_paused ? kFewWaitingBytes : kMostWaitingBytes);
    if (std::exchange(partition.is_paused, is_full) != is_full)
      consumer_.pause(feed.options().topic, feed.partition(), is_full);
  }
}

void Intake::watch_ends() {
  if (const std::optional<EndWatcher::Ends> ends = watcher_.take()) note_ends(*ends);
}

void Intake::note_ends(const EndWatcher::Ends& ends) {
  last_answer_ = ends.answered_at;
  const bool sets_goals = has_met_goals();
  if (sets_goals) goals_set_at_ = steady_time();
  for (const rd_kafka_topic_partition_t& entry : ends.offsets.entries()) {
    const std::int64_t end = std::max(entry.offset, consumer_.last_seen_end(entry.topic, entry.partition));
    for (UnitInput::Partition* partition : readers_.at({entry.topic, entry.partition})) {
      partition->end = end;
      if (sets_goals) partition->goal = entry.offset;
    }
  }
  for (const auto& unit : units_) unit->input().tick(ends.asked_at, ends.follows_outage);
}

std::map<std::string, std::int64_t> Intake::lag() const {
  std::map<std::string, std::int64_t> lag;
  for (const auto& [name, readers] : readers_) {
    std::int64_t most = 0;
    for (const UnitInput::Partition* partition : readers)
      most = std::max(most, partition->end - partition->feed.cursor().offset);
    lag[readers.front()->feed.source()] += most;
  }
  return lag;
}

}  // namespace weir
