#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "io/settings.h"

namespace weir {

/// librdkafka's own settings. A later one overrides an earlier one.
using KafkaProperties = std::vector<std::pair<std::string, std::string>>;

/// The `kafka` map of a configuration, which its Kafka sources and sinks share.
struct KafkaSettings {
  KafkaProperties properties;  ///< For every client. They hold secrets.
  std::string group;           ///< Empty if it is not set.
  std::string checkpoints;     ///< A topic.
  Duration commit = 100 * kMillisecond;
  Duration timeout = 20 * kSecond;  ///< Of an instance's session, and of its transactions.
};

/// Opens no socket.
std::shared_ptr<const KafkaSettings> read_kafka_settings(const YamlNode& node, SettingsContext& context);

/// The `topic` of a source or sink. Also reports a configuration that has no `kafka` map.
std::string read_kafka_topic(const Settings& settings);

}  // namespace weir
