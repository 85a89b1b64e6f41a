#include "kafka/topics.h"

#include <fmt/core.h>

#include <array>
#include <optional>
#include <thread>

#include "io/log.h"

namespace weir {
namespace {

constexpr int kAdminMilliseconds = 5000;

using AdminReply = KafkaOwner<rd_kafka_event_t, rd_kafka_event_destroy>;

AdminReply ask_cluster(rd_kafka_t* client, std::string_view doing, const auto& request) {
  const KafkaOwner<rd_kafka_queue_t, rd_kafka_queue_destroy> replies(rd_kafka_queue_new(client));
  const KafkaOwner<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy> options(
      rd_kafka_AdminOptions_new(client, RD_KAFKA_ADMIN_OP_ANY));
  rd_kafka_AdminOptions_set_request_timeout(options.get(), 2 * kAdminMilliseconds, nullptr, 0);
  rd_kafka_AdminOptions_set_operation_timeout(options.get(), kAdminMilliseconds, nullptr, 0);
  request(options.get(), replies.get());
  AdminReply reply(rd_kafka_queue_poll(replies.get(), -1));
  if (!reply) throw KafkaError(doing, "there was no reply");
  check_kafka(rd_kafka_event_error(reply.get()), doing);
  return reply;
}

/// None if there is no such topic.
std::optional<std::int32_t> find_partitions(rd_kafka_t* client, const std::string& name) {
  const std::string doing = fmt::format("look at topic '{}'", name);
  const KafkaOwner<rd_kafka_topic_t, rd_kafka_topic_destroy> topic(
      rd_kafka_topic_new(client, name.c_str(), nullptr));
  if (!topic) check_kafka(rd_kafka_last_error(), doing);
  const rd_kafka_metadata_t* found = nullptr;
  check_kafka(rd_kafka_metadata(client, 0, topic.get(), &found, kAdminMilliseconds), doing);
  const KafkaOwner<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(found);
  if (found->topic_cnt != 1 || found->topics->err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)
    return std::nullopt;
  check_kafka(found->topics->err, doing);
  return found->topics->partition_cnt;
}

/// Empty if this user may not see it.
std::string cleanup_policy_of(rd_kafka_t* client, const std::string& name) {
  const KafkaOwner<rd_kafka_ConfigResource_t, rd_kafka_ConfigResource_destroy> topic(
      rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, name.c_str()));
  const AdminReply reply = ask_cluster(client, fmt::format("read the settings of topic '{}'", name),
                                       [&](const auto* options, rd_kafka_queue_t* replies) {
                                         std::array topics{topic.get()};
                                         rd_kafka_DescribeConfigs(client, topics.data(), 1, options, replies);
                                       });
  std::size_t count = 0;
  const auto* const* described =
      rd_kafka_DescribeConfigs_result_resources(rd_kafka_event_DescribeConfigs_result(reply.get()), &count);
  const auto* const* entries = count == 0 ? nullptr : rd_kafka_ConfigResource_configs(*described, &count);
  for (const rd_kafka_ConfigEntry_t* entry : std::span(entries, count)) {
    if (std::string_view(rd_kafka_ConfigEntry_name(entry)) == "cleanup.policy")
      return rd_kafka_ConfigEntry_value(entry);
  }
  return {};
}

}  // namespace

void create_topic(rd_kafka_t* client, const std::string& name, std::int32_t partitions,
                  const KafkaProperties& properties) {
  constexpr int kDefaultReplication = -1;
  const KafkaOwner<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> topic(
      rd_kafka_NewTopic_new(name.c_str(), partitions, kDefaultReplication, nullptr, 0));
  for (const auto& [key, value] : properties)
    rd_kafka_NewTopic_set_config(topic.get(), key.c_str(), value.c_str());
  const std::string doing = fmt::format("create topic '{}'", name);
  const AdminReply reply = ask_cluster(client, doing, [&](const auto* options, rd_kafka_queue_t* replies) {
    std::array topics{topic.get()};
    rd_kafka_CreateTopics(client, topics.data(), topics.size(), options, replies);
  });
  std::size_t count = 0;
  const rd_kafka_resp_err_t error = rd_kafka_topic_result_error(
      *rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(reply.get()), &count));
  if (error != RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) check_kafka(error, doing);
  // The brokers hear of it a moment after the controller.
  constexpr int kPauseMilliseconds = 50;
  for (int waited = 0; waited < kAdminMilliseconds && !find_partitions(client, name);
       waited += kPauseMilliseconds)
    std::this_thread::sleep_for(std::chrono::milliseconds(kPauseMilliseconds));
}

std::int32_t count_partitions(rd_kafka_t* client, const std::string& topic) {
  const std::optional<std::int32_t> partitions = find_partitions(client, topic);
  if (!partitions) throw KafkaError(fmt::format("use topic '{}'", topic), "it does not exist");
  return *partitions;
}

std::int32_t survey_topics(rd_kafka_t* client, std::vector<KafkaTopic>& topics) {
  const KafkaTopic* first = nullptr;
  for (KafkaTopic& topic : topics) {
    topic.partitions = count_partitions(client, topic.options.topic);
    if (topic.options.is_broadcast) continue;
    if (first == nullptr) first = &topic;
    if (topic.partitions == first->partitions) continue;
    throw std::runtime_error(
        fmt::format("topics that are read together must be partitioned alike, but '{}' has {} partitions and "
                    "'{}' has {}",
                    first->options.topic, first->partitions, topic.options.topic, topic.partitions));
  }
  return first == nullptr ? 0 : first->partitions;
}

void prepare_checkpoint_topic(rd_kafka_t* client, const KafkaSettings& settings, std::int32_t units) {
  const std::string& name = settings.checkpoints;
  if (!find_partitions(client, name)) {
    log_info(fmt::format("creating topic '{}' for the checkpoints", name));
    // The newest segment is never compacted, so it must be small.
    create_topic(client, name, units, {{"cleanup.policy", "compact"}, {"segment.bytes", "67108864"}});
  }
  if (const std::int32_t partitions = count_partitions(client, name); partitions != units) {
    throw std::runtime_error(fmt::format(
        "topic '{}' holds the state of {} partitions, but the input has {}, so keys have moved away "
        "from their state; start a new 'group'",
        name, partitions, units));
  }
  if (const std::string policy = cleanup_policy_of(client, name); policy.empty()) {
    log_warning(fmt::format("cannot check that topic '{}' has cleanup.policy=compact", name));
  } else if (policy != "compact") {
    throw std::runtime_error(fmt::format(
        "topic '{}' needs cleanup.policy=compact, or Kafka would delete the state that it holds", name));
  }
}

}  // namespace weir
