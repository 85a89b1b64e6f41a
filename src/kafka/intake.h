#pragma once

#include <map>
#include <string>

#include "kafka/end_watcher.h"
#include "kafka/takeover.h"

namespace weir {

/// Brings what the consumer fetches to the units, and tells them the time. Members throw KafkaError.
class Intake {
 public:
  /// Starts fetching. Both must outlive it.
  Intake(GroupConsumer& consumer, const KafkaUnits& units);

  /// Waits a little for messages, and, if it may, has the units feed their engines.
  void step(Duration longest_wait, bool may_feed);
  /// Whether it is working through a backlog.
  bool is_behind() const;
  /// Ticks the units each time that it has learnt where their partitions end.
  void watch_ends();
  /// The steady time when the brokers last said that.
  Time last_answer() const { return last_answer_; }
  /// By source: how many offsets the units have yet to process.
  std::map<std::string, std::int64_t> lag() const;

 private:
  using Readers = std::vector<UnitInput::Partition*>;  ///< Of a broadcast topic, one for each unit.
  using ReadersByPartition = std::map<std::pair<std::string, std::int32_t>, Readers>;

  static ReadersByPartition readers_in(const KafkaUnits& units);
  PartitionList starts() const;
  void deliver(const rd_kafka_message_t& message);
  void feed(KafkaUnit& unit, Time now, bool may_feed);
  bool has_met_goals() const;
  void note_ends(const EndWatcher::Ends& ends);

  GroupConsumer& consumer_;
  const KafkaUnits& units_;
  ReadersByPartition readers_;
  const rd_kafka_topic_t* last_topic_ = nullptr;  ///< Messages come in runs from one partition.
  std::int32_t last_partition_ = 0;
  Readers* last_readers_ = nullptr;
  bool has_fed_part_ = false;

  EndWatcher watcher_;
  Time last_answer_;
  Time goals_set_at_ = 0;
};

}  // namespace weir
