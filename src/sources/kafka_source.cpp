#include "sources/kafka_source.h"

#include <array>

#include "io/kafka_settings.h"
#include "sources/source.h"

namespace weir {
namespace {

void read_keyed_topic(const Settings& settings, KafkaSourceOptions& options) {
  static constexpr std::array<std::string_view, 2> kStarts{"earliest", "latest"};
  options.sender = read_sender_options(settings);
  for (const YamlNode& item : settings.list("types")) {
    if (auto type = read_text(item, "a type", settings.diagnostics()))
      options.types.push_back(std::move(*type));
  }
  options.starts_at_end = settings.choice("start", kStarts) == 1U;
}

}  // namespace

KafkaSourceOptions read_kafka_source(const YamlNode& node, SettingsContext& context) {
  KafkaSourceOptions options;
  if (const YamlNode* broadcast = node.find("broadcast"))
    options.is_broadcast = read_bool(*broadcast, "'broadcast'", context.diagnostics).value_or(true);
  std::vector<std::string_view> keys{"type", "topic", "key", "broadcast"};
  if (options.is_broadcast) {
    keys.emplace_back("entity");
  } else {
    keys.insert(keys.end(), {"types", "start", "reorder", "idle", "future"});
  }
  const Settings settings(node, options.is_broadcast ? "a broadcast kafka source" : "a kafka source", context,
                          keys);
  options.topic = read_kafka_topic(settings);
  options.key = settings.text("key").value_or("");
  options.place = place_of(node.position);
  if (options.is_broadcast) {
    settings.require("entity");
    options.entity = settings.text("entity").value_or("");
  } else {
    read_keyed_topic(settings, options);
  }
  if (context.kafka && context.kafka->group.empty()) {
    settings.refuse("type", "a kafka source needs a 'group' in the top-level 'kafka'");
  }
  return options;
}

}  // namespace weir
