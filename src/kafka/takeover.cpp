#include "kafka/takeover.h"

#include <fmt/core.h>

#include <atomic>
#include <future>
#include <ranges>

namespace weir {
namespace {

using Checkpoints = std::map<std::int32_t, StoredCheckpoint>;

/// All that these units read, each with the same offset.
PartitionList partitions_of(const std::set<std::int32_t>& numbers, const KafkaSetup& setup,
                            std::int64_t offset, bool with_broadcasts) {
  PartitionList list;
  for (const KafkaTopic& topic : setup.topics) {
    for (std::int32_t partition = 0; partition < topic.partitions; ++partition) {
      if (topic.options.is_broadcast ? with_broadcasts : numbers.contains(partition))
        list.add(topic.options.topic, partition, offset);
    }
  }
  return list;
}

std::map<std::int32_t, std::optional<CheckpointMark>> marks_in(const PartitionList& committed) {
  std::map<std::int32_t, std::optional<CheckpointMark>> marks;
  for (const rd_kafka_topic_partition_t& entry : committed.entries()) {
    std::optional<CheckpointMark>& newest = marks[entry.partition];
    const auto mark = CheckpointMark::parse({static_cast<const char*>(entry.metadata), entry.metadata_size});
    if (mark && (!newest || mark->last > newest->last)) newest = mark;
  }
  return marks;
}

EngineOptions share_of(EngineOptions options, std::size_t units) {
  options.workers = std::max<unsigned>(1, options.workers / units);
  options.memory_bytes /= units;
  options.hold_bytes /= units;
  return options;
}

KafkaUnits restore_units(Checkpoints checkpoints, const KafkaSetup& setup, const UnitRules& rules) {
  auto stored = checkpoints | std::views::as_rvalue | std::ranges::to<std::vector>();
  const EngineOptions options = share_of(setup.engine, stored.size());
  KafkaUnits units(stored.size());
  std::atomic<std::size_t> next{0};
  const auto work = [&] {
    for (std::size_t i = next++; i < units.size(); i = next++) {
      const std::int32_t number = stored[i].first;
      try {
        units[i] =
            std::make_unique<KafkaUnit>(number, setup, options, rules, std::exchange(stored[i].second, {}));
      } catch (const BadState& error) {
        throw BadState(fmt::format("partition {}: {}", number, error.what()));
      } catch (const LoadError& error) {
        throw BadState(fmt::format("partition {}: its rules: {}", number, error.what()));
      }
    }
  };
  std::vector<std::future<void>> threads(std::min<std::size_t>(setup.engine.workers, units.size()));
  for (std::future<void>& thread : threads) thread = std::async(std::launch::async, work);
  for (std::future<void>& thread : threads) thread.get();
  return units;
}

/// The checkpoint decides, since the state goes with it. The group's offset is for a unit that has none.
void place_feed(UnitInput::Partition& partition, const PartitionList& committed, const PartitionList& firsts,
                const PartitionList& ends) {
  Feed& feed = partition.feed;
  const std::string& topic = feed.options().topic;
  const std::int64_t first = firsts.at(topic, feed.partition()).offset;
  partition.end = partition.goal = partition.end_at_start = ends.at(topic, feed.partition()).offset;
  FeedCursor cursor = feed.cursor();
  if (cursor.offset < 0 && !feed.options().is_broadcast)
    cursor.offset = committed.at(topic, feed.partition()).offset;
  if (cursor.offset < 0) cursor.offset = feed.options().starts_at_end ? partition.end : first;
  if (cursor.offset > partition.end) {
    throw std::runtime_error(
        fmt::format("{}[{}] ends at offset {}, but the group has read it to {}; if the topic was made anew, "
                    "start a new 'group'",
                    topic, feed.partition(), partition.end, cursor.offset));
  }
  if (cursor.offset < first) {
    log_error(fmt::format("offsets {} to {} of {}[{}] were deleted before weir read them", cursor.offset,
                          first - 1, topic, feed.partition()));
    cursor.offset = first;
  }
  feed.start_at(cursor);
}

}  // namespace

std::optional<KafkaUnits> take_over(const std::set<std::int32_t>& numbers, GroupConsumer& consumer,
                                    const KafkaSetup& setup, const UnitRules& rules) {
  if (numbers.empty()) return KafkaUnits();
  const KafkaSettings& settings = *setup.settings;
  PartitionList committed = partitions_of(numbers, setup, RD_KAFKA_OFFSET_INVALID, false);
  consumer.read_committed(committed);
  KafkaUnits units;
  try {
    std::optional<Checkpoints> checkpoints = fetch_checkpoints(consumer, settings, marks_in(committed));
    if (!checkpoints) return std::nullopt;
    units = restore_units(std::move(*checkpoints), setup, rules);
  } catch (const BadState& error) {
    throw std::runtime_error(
        fmt::format("the checkpoint in topic '{}' cannot be used: {}; a new 'group' starts with no state",
                    settings.checkpoints, error.what()));
  }
  PartitionList firsts = partitions_of(numbers, setup, RD_KAFKA_OFFSET_BEGINNING, true);
  PartitionList ends = partitions_of(numbers, setup, RD_KAFKA_OFFSET_END, true);
  consumer.look_up(firsts, settings.timeout);
  consumer.look_up(ends, settings.timeout);
  for (const auto& unit : units) {
    for (UnitInput::Partition& partition : unit->input().partitions())
      place_feed(partition, committed, firsts, ends);
  }
  return units;
}

}  // namespace weir
