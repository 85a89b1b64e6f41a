#include "sinks/kafka_sink.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "io/kafka_client.h"

// It must come after rdkafka.h.
#include <librdkafka/rdkafka_mock.h>

namespace weir {
namespace {

constexpr const char* kTopic = "out";

/// A topic of two partitions, on librdkafka's mock of a broker.
class KafkaSinkOnAMock : public testing::Test {
 protected:
  static constexpr std::int32_t kBroker = 1;
  static constexpr std::int32_t kNoBroker = -1;

  KafkaSinkOnAMock() { check_kafka(rd_kafka_mock_topic_create(cluster_, kTopic, 2, 1), "create the topic"); }

  std::unique_ptr<Sink> open_sink() const {
    const KafkaSettings kafka{
        .properties = {{"bootstrap.servers", rd_kafka_mock_cluster_bootstraps(cluster_)}},
        .timeout = kSecond};
    Diagnostics diagnostics;
    SettingsContext context{.diagnostics = diagnostics,
                            .kafka = std::make_shared<const KafkaSettings>(kafka)};
    const YamlFile file =
        YamlFile::parse(fmt::format("{{topic: {}, key: rule}}", kTopic), "test", diagnostics);
    const SinkOpener opener = read_kafka_sink(file.root(), context);
    diagnostics.throw_if_errors();
    return opener.open();
  }

  void set_leader(std::int32_t partition, std::int32_t broker) {
    check_kafka(rd_kafka_mock_partition_set_leader(cluster_, kTopic, partition, broker), "set a leader");
  }

  std::int64_t messages_in(std::int32_t partition) const {
    std::int64_t first = 0;
    std::int64_t end = 0;
    check_kafka(rd_kafka_query_watermark_offsets(client_.get(), kTopic, partition, &first, &end,
                                                 in_milliseconds(kMinute)),
                "find the end of a partition");
    return end;
  }

 private:
  KafkaClient client_ = open_kafka_client(RD_KAFKA_PRODUCER, {}, {{"test.mock.num.brokers", "1"}});
  rd_kafka_mock_cluster_t* cluster_ = rd_kafka_handle_mock_cluster(client_.get());  ///< The client owns it.
};

TEST_F(KafkaSinkOnAMock, RetriesForOnePartitionRepeatNothingInTheOthers) {
  constexpr int kOthers = 10;
  // These keys go to partitions 1 and 0.
  std::string lines = "{\"rule\":\"alice\"}\n";
  for (int i = 0; i < kOthers; ++i) lines += "{\"rule\":\"bob\"}\n";

  set_leader(0, kBroker);
  set_leader(1, kNoBroker);
  const std::unique_ptr<Sink> sink = open_sink();
  for (int attempt = 0; attempt < 3; ++attempt) EXPECT_THROW(sink->write(lines), KafkaError);
  // Fewer, if the first attempt ran out of time for them too.
  EXPECT_LE(messages_in(0), kOthers);
}

}  // namespace
}  // namespace weir
