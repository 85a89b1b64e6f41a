#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/settings.h"
#include "weir/engine.h"

namespace weir {

/// The settings of a `kafka` source. src/kafka runs it.
struct KafkaSourceOptions {
  std::string topic;
  std::string key;                 ///< The field that the topic is keyed by, if any.
  std::vector<std::string> types;  ///< Those that it carries. None stands for all that no source names.
  bool is_broadcast = false;
  std::string entity;          ///< The type that a broadcast topic fills.
  bool starts_at_end = false;  ///< Where a group begins that has never read it.
  SenderOptions sender;        ///< Without its names.
  Diagnostic place;            ///< Where the configuration has it.
};

KafkaSourceOptions read_kafka_source(const YamlNode& node, SettingsContext& context);

}  // namespace weir
