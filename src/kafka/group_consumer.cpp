#include "kafka/group_consumer.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "io/wall_clock.h"

namespace weir {
namespace {

KafkaProperties consumer_properties(const KafkaSettings& settings) {
  return {{"group.id", settings.group},
          // It gives one member the same partition numbers of every topic.
          {"partition.assignment.strategy", "range"},
          {"session.timeout.ms", std::to_string(in_milliseconds(settings.timeout))},
          // A member hears of a rebalance only by a heartbeat, and the others wait for it.
          {"heartbeat.interval.ms",
           std::to_string(in_milliseconds(std::min(settings.timeout / 10, kSecond / 2)))},
          {"enable.auto.commit", "false"},
          {"enable.auto.offset.store", "false"},
          {"enable.partition.eof", "true"},
          {"auto.offset.reset", "error"},
          {"isolation.level", "read_committed"},
          // Other requests to a broker wait behind a fetch.
          {"fetch.wait.max.ms", "100"},
          {"queued.min.messages", "300000"},
          {"topic.metadata.refresh.interval.ms", "30000"}};
}

}  // namespace

GroupConsumer::GroupConsumer(const KafkaSettings& settings)
    : timeout_(settings.timeout),
      checkpoints_(settings.checkpoints),
      client_(open_kafka_client(RD_KAFKA_CONSUMER, settings, consumer_properties(settings),
                                [this](rd_kafka_conf_t* conf) {
                                  rd_kafka_conf_set_opaque(conf, this);
                                  rd_kafka_conf_set_rebalance_cb(conf, on_rebalance);
                                })) {
  rd_kafka_poll_set_consumer(client());
}

GroupConsumer::~GroupConsumer() {
  is_closing_ = true;
  if (news_ != News::none) rd_kafka_assign(client(), nullptr);
  rd_kafka_consumer_close(client());
}

void GroupConsumer::join(const std::vector<std::string>& topics) {
  PartitionList list;
  list.add(checkpoints_, RD_KAFKA_PARTITION_UA);
  for (const std::string& topic : topics) list.add(topic, RD_KAFKA_PARTITION_UA);
  check_kafka(rd_kafka_subscribe(client(), list.get()), "join the group");
}

void GroupConsumer::on_rebalance(rd_kafka_t* client, rd_kafka_resp_err_t kind,
                                 rd_kafka_topic_partition_list_t* partitions, void* consumer) {
  GroupConsumer& self = *static_cast<GroupConsumer*>(consumer);
  if (self.is_closing_) return void(rd_kafka_assign(client, nullptr));
  if (kind == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS) {
    self.news_ = News::assigned;
    self.offered_ = {};
    self.offered_.membership.reset(rd_kafka_consumer_group_metadata(client));
    for (const rd_kafka_topic_partition_t& entry : std::span(partitions->elems, partitions->cnt)) {
      if (entry.topic == self.checkpoints_) self.offered_.units.insert(entry.partition);
    }
  } else {
    self.news_ = rd_kafka_assignment_lost(client) != 0 ? News::lost : News::revoked;
  }
  rd_kafka_yield(client);
}

std::optional<Assignment> GroupConsumer::acknowledge() {
  resume_all();
  if (std::exchange(news_, News::none) != News::assigned) {
    check_kafka(rd_kafka_assign(client(), nullptr), "give up partitions");
    return std::nullopt;
  }
  fetch({});
  return std::move(offered_);
}

FetchedMessage GroupConsumer::poll(int milliseconds) {
  if (news_ != News::none) return nullptr;
  FetchedMessage message(rd_kafka_consumer_poll(client(), milliseconds));
  if (!message || message->err == RD_KAFKA_RESP_ERR_NO_ERROR ||
      message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF)
    return message;
  const std::string cause = rd_kafka_message_errstr(message.get());
  // After this one the library fetches no more of the partition. It deals with the others itself.
  if (message->err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) throw KafkaError("fetch", cause);
  if (message->err == RD_KAFKA_RESP_ERR__FATAL) throw std::runtime_error("kafka: " + cause);
  error_log_.warn([&] { return "kafka: " + cause; });
  return nullptr;
}

void GroupConsumer::fetch(const PartitionList& partitions) {
  // The library would take it for the answer to the news.
  if (news_ != News::none) return;
  resume_all();
  check_kafka(rd_kafka_assign(client(), partitions.get()), "fetch partitions");
}

void GroupConsumer::pause(const std::string& topic, std::int32_t partition, bool is_paused) {
  // Resuming a partition that is not paused can rewind it.
  if (is_paused ? !paused_.emplace(topic, partition).second : paused_.erase({topic, partition}) == 0) return;
  PartitionList list;
  list.add(topic, partition);
  list.check((is_paused ? rd_kafka_pause_partitions : rd_kafka_resume_partitions)(client(), list.get()),
             "pause or resume a partition");
}

void GroupConsumer::resume_all() {
  for (const auto& [topic, partition] : std::set(paused_)) pause(topic, partition, false);
}

void GroupConsumer::read_committed(PartitionList& partitions) {
  partitions.check(rd_kafka_committed(client(), partitions.get(), in_milliseconds(timeout_)),
                   "read the group's offsets");
}

void GroupConsumer::look_up(PartitionList& partitions, Duration patience) const {
  constexpr std::chrono::milliseconds kPause{50};
  for (const Time deadline = steady_time() + patience;; std::this_thread::sleep_for(kPause)) {
    PartitionList found;
    for (const auto& entry : partitions.entries()) found.add(entry.topic, entry.partition, entry.offset);
    const rd_kafka_resp_err_t result =
        rd_kafka_offsets_for_times(client(), found.get(), in_milliseconds(patience));
    // A partition has no leader just after it is made, and while it changes hands.
    const auto is_known = [](const auto& entry) { return entry.err == 0 && entry.offset >= 0; };
    if (result == 0 && std::ranges::all_of(found.entries(), is_known))
      return void(partitions = std::move(found));
    if (steady_time() < deadline) continue;
    found.check(result, "look up offsets");
    throw KafkaError("look up offsets", "a partition has no leader");
  }
}

std::int64_t GroupConsumer::last_seen_end(const std::string& topic, std::int32_t partition) const {
  std::int64_t first = -1;
  std::int64_t end = -1;
  rd_kafka_get_watermark_offsets(client(), topic.c_str(), partition, &first, &end);
  return end;
}

}  // namespace weir
