#pragma once

#include <string>
#include <string_view>

#include "sinks/sink.h"

namespace weir {

class KafkaProducer;

/// How a `kafka` sink makes a message of a record.
struct KafkaTarget {
  std::string topic;
  std::string key;    ///< A path in the record. Empty for no key.
  std::string value;  ///< A path in the record. Empty for all of it.

  /// Queues a record, which has no newline. False if it is too large. Throws KafkaError.
  [[nodiscard]] bool send(std::string_view record, KafkaProducer& producer, Arena& arena) const;
};

inline constexpr std::string_view kTooLargeForKafka = "it is larger than a Kafka message may be";

SinkOpener read_kafka_sink(const YamlNode& node, SettingsContext& context);

}  // namespace weir
