#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "io/kafka_client.h"

namespace weir {

/// Partitions, each with an offset, as librdkafka takes and gives them.
class PartitionList {
 public:
  rd_kafka_topic_partition_t& add(const std::string& topic, std::int32_t partition,
                                  std::int64_t offset = RD_KAFKA_OFFSET_INVALID) {
    rd_kafka_topic_partition_t& entry = *rd_kafka_topic_partition_list_add(get(), topic.c_str(), partition);
    entry.offset = offset;
    return entry;
  }

  /// It must be there.
  const rd_kafka_topic_partition_t& at(const std::string& topic, std::int32_t partition) const {
    return *rd_kafka_topic_partition_list_find(get(), topic.c_str(), partition);
  }

  std::span<rd_kafka_topic_partition_t> entries() const {
    return {list_->elems, static_cast<std::size_t>(list_->cnt)};
  }
  rd_kafka_topic_partition_list_t* get() const { return list_.get(); }

  /// Throws KafkaError if the request, or any partition in it, has failed.
  void check(rd_kafka_resp_err_t result, std::string_view doing) const {
    check_kafka(result, doing);
    for (const rd_kafka_topic_partition_t& entry : entries()) check_kafka(entry.err, doing);
  }

 private:
  KafkaOwner<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy> list_{
      rd_kafka_topic_partition_list_new(1)};
};

}  // namespace weir
