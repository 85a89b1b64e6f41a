#include "sinks/kafka_sink.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/field.h"
#include "core/json.h"
#include "core/record_parts.h"
#include "io/kafka_producer.h"

namespace weir {
namespace {

/// For a daemon with no Kafka source. With one, records go into its transactions instead.
class KafkaSink final : public Sink {
 public:
  KafkaSink(std::shared_ptr<const KafkaSettings> settings, KafkaTarget target)
      : settings_(std::move(settings)), target_(std::move(target)) {
    connect();
  }

  std::size_t records_wanted() const override { return kBatch; }

  std::size_t write(std::string_view lines) override {
    if (!producer_) connect();
    try {
      return deliver(lines);
    } catch (const KafkaError&) {
      producer_.reset();  // Some errors leave it useless.
      batch_ = 1;
      throw;
    }
  }

 private:
  static constexpr std::size_t kBatch = 50'000;

  void connect() {
    producer_.emplace(*settings_, KafkaProperties{{"message.timeout.ms",
                                                   std::to_string(in_milliseconds(settings_->timeout))}});
  }

  /// Gives where each line that it queued ends.
  std::vector<std::size_t> queue(std::string_view lines) {
    std::vector<std::size_t> ends;
    for (std::size_t start = 0; start < lines.size() && ends.size() < batch_; start = ends.back()) {
      const std::string_view line = first_line(lines.substr(start));
      if (!target_.send(line.substr(0, line.size() - 1), *producer_, arena_)) break;
      ends.push_back(start + line.size());
    }
    return ends;
  }

  std::size_t deliver(std::string_view lines) {
    const std::vector<std::size_t> ends = queue(lines);
    if (ends.empty()) throw RecordRefused(std::string(kTooLargeForKafka), "");
    const std::vector<KafkaProducer::Delivery> deliveries = producer_->flush();
    const auto failed = std::ranges::find_if(deliveries, &KafkaProducer::Delivery::error);
    // What follows a failed record is sent again, though other partitions have taken it. And a broker
    // refuses a whole batch for one message, which must then be found.
    batch_ = failed == deliveries.end() ? std::min(kBatch, 2 * batch_) : 1;
    if (failed != deliveries.begin()) return ends[failed - deliveries.begin() - 1];

    if (failed->error != RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE &&
        failed->error != RD_KAFKA_RESP_ERR_INVALID_RECORD)
      check_kafka(failed->error, "write to topic '" + target_.topic + "'");
    producer_.reset();
    if (ends.size() == 1) throw RecordRefused(rd_kafka_err2str(failed->error), "");
    return 0;
  }

  std::shared_ptr<const KafkaSettings> settings_;
  KafkaTarget target_;
  std::optional<KafkaProducer> producer_;
  std::size_t batch_ = kBatch;
  Arena arena_;
};

std::string read_record_path(const Settings& settings, std::string_view key) {
  const std::optional<std::string> path = settings.text(key);
  if (path && !std::ranges::contains(kRecordParts, path->substr(0, path->find('.')), &RecordPart::name)) {
    settings.refuse(key, fmt::format("'{}' must be a path in the record, such as rule or data.user; "
                                     "what a rule emits is under 'data'",
                                     key));
  }
  return path.value_or("");
}

}  // namespace

bool KafkaTarget::send(std::string_view record, KafkaProducer& producer, Arena& arena) const {
  KafkaMessage message{.value = record};
  if (key.empty() && value.empty()) return producer.send(topic, message);
  arena.reset();
  const Value parsed = parse_json(record, arena).value_or(Value());
  std::string key_text;
  std::string value_text;
  if (const Value found = key.empty() ? Value() : lookup(parsed, key, arena); !found.is_null()) {
    write_plain(found, key_text);
    message.key = key_text;
  }
  // A record that lacks the part goes whole, so that it is not lost.
  if (const Value found = value.empty() ? Value() : lookup(parsed, value, arena); !found.is_null()) {
    write_json(found, value_text);
    message.value = value_text;
  }
  return producer.send(topic, message);
}

SinkOpener read_kafka_sink(const YamlNode& node, SettingsContext& context) {
  const Settings settings(node, "a kafka sink", context, {"type", "topic", "key", "value"});
  const auto target = std::make_shared<const KafkaTarget>(KafkaTarget{
      read_kafka_topic(settings), read_record_path(settings, "key"), read_record_path(settings, "value")});
  return {.open = [kafka = context.kafka, target] { return std::make_unique<KafkaSink>(kafka, *target); },
          .kafka = target};
}

}  // namespace weir
