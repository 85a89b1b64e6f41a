#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "io/log.h"
#include "kafka/partition_list.h"

namespace weir {

using FetchedMessage = KafkaOwner<rd_kafka_message_t, rd_kafka_message_destroy>;

/// What the group has given this instance.
struct Assignment {
  std::set<std::int32_t> units;
  /// Kafka refuses a transaction that carries this once the group has moved on. It is taken when the units
  /// are given: later, the library may have forgotten the generation, and Kafka would not check it.
  KafkaOwner<rd_kafka_consumer_group_metadata_t, rd_kafka_consumer_group_metadata_destroy> membership;
};

/// A member of the consumer group. The group only shares out partition numbers: what is fetched, and from
/// where, is up to `fetch`. For one thread, but where noted. Members throw KafkaError.
class GroupConsumer {
 public:
  enum class News : std::uint8_t { none, assigned, revoked, lost };

  explicit GroupConsumer(const KafkaSettings& settings);
  GroupConsumer(const GroupConsumer&) = delete;
  GroupConsumer& operator=(const GroupConsumer&) = delete;
  /// Leaves the group.
  ~GroupConsumer();

  rd_kafka_t* client() const { return client_.get(); }
  /// A unit goes with its partition of the checkpoint topic, which all members have even while their sources
  /// differ. The topics are named so that Kafka keeps their offsets, and its tools show who reads them.
  void join(const std::vector<std::string>& topics);

  /// A message, or the end of a partition. Null if none comes in time, or if there is `news`.
  FetchedMessage poll(int milliseconds);
  /// The group waits for this instance until it calls `acknowledge`.
  News news() const { return news_; }
  /// Stops all fetching. Gives the new assignment, if that was the news.
  std::optional<Assignment> acknowledge();

  /// Fetches these partitions, from these offsets, in place of any others.
  void fetch(const PartitionList& partitions);
  void pause(const std::string& topic, std::int32_t partition, bool is_paused);

  /// Replaces each offset with the group's, once no transaction is about to change it.
  void read_committed(PartitionList& partitions);
  /// Replaces each RD_KAFKA_OFFSET_BEGINNING or RD_KAFKA_OFFSET_END with that offset. For any thread.
  void look_up(PartitionList& partitions, Duration patience) const;
  /// The end as of the last fetch, with open transactions. Negative if there has been none.
  std::int64_t last_seen_end(const std::string& topic, std::int32_t partition) const;

 private:
  static void on_rebalance(rd_kafka_t* client, rd_kafka_resp_err_t kind,
                           rd_kafka_topic_partition_list_t* partitions, void* consumer);
  void resume_all();

  Duration timeout_;
  std::string checkpoints_;
  News news_ = News::none;
  Assignment offered_;
  bool is_closing_ = false;
  std::set<std::pair<std::string, std::int32_t>> paused_;
  LimitedLog error_log_;
  KafkaClient client_;
};

}  // namespace weir
