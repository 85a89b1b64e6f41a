#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/kafka_client.h"

namespace weir {

struct KafkaMessage {
  std::optional<std::string_view> key;
  std::optional<std::string_view> value;  ///< None makes a tombstone.
  std::int32_t partition = RD_KAFKA_PARTITION_UA;
};

/// Writes messages once each and in order, to the partitions that Java's producer would choose.
/// For one thread at a time.
class KafkaProducer {
 public:
  struct Delivery {
    rd_kafka_resp_err_t error = RD_KAFKA_RESP_ERR_NO_ERROR;
    std::int64_t offset = 0;
  };

  /// Throws as `open_kafka_client`.
  KafkaProducer(const KafkaSettings& settings, KafkaProperties properties);
  KafkaProducer(const KafkaProducer&) = delete;
  KafkaProducer& operator=(const KafkaProducer&) = delete;
  ~KafkaProducer();

  rd_kafka_t* client() const { return client_.get(); }

  /// For a topic whose values are compressed already. It must come before any other use of the topic.
  void leave_uncompressed(const std::string& topic);

  /// Queues a copy, and waits while the queue is full. False if it is too large. Throws KafkaError.
  [[nodiscard]] bool send(const std::string& topic, const KafkaMessage& message);
  /// Waits until all that was queued is written or has failed, and says which, in the order of sending.
  std::vector<Delivery> flush();

 private:
  std::vector<Delivery> deliveries_;
  KafkaClient client_;
  KafkaOwner<rd_kafka_topic_t, rd_kafka_topic_destroy> uncompressed_;
};

}  // namespace weir
