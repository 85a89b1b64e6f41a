#include "io/kafka_producer.h"

namespace weir {
namespace {

void note_delivery(rd_kafka_t* /*client*/, const rd_kafka_message_t* message, void* deliveries) {
  static_cast<std::vector<KafkaProducer::Delivery>*>(deliveries)
      ->at(reinterpret_cast<std::uintptr_t>(message->_private)) = {message->err, message->offset};
}

/// The library tells an empty text from none by its address.
char* address_of(const std::optional<std::string_view>& text) {
  if (!text) return nullptr;
  return const_cast<char*>(text->empty() ? "" : text->data());
}

}  // namespace

KafkaProducer::KafkaProducer(const KafkaSettings& settings, KafkaProperties properties) {
  properties.insert(properties.begin(), {{"enable.idempotence", "true"},
                                         {"partitioner", "murmur2_random"},
                                         {"compression.type", "lz4"},
                                         {"queue.buffering.max.kbytes", "65536"}});
  client_ =
      open_kafka_client(RD_KAFKA_PRODUCER, settings, std::move(properties), [this](rd_kafka_conf_t* conf) {
        rd_kafka_conf_set_opaque(conf, &deliveries_);
        rd_kafka_conf_set_dr_msg_cb(conf, note_delivery);
        // Without one, what is logged anyway would be logged twice.
        rd_kafka_conf_set_error_cb(conf, [](rd_kafka_t*, int, const char*, void*) {});
      });
}

KafkaProducer::~KafkaProducer() {
  rd_kafka_purge(client(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
  rd_kafka_poll(client(), 0);
}

void KafkaProducer::leave_uncompressed(const std::string& topic) {
  rd_kafka_topic_conf_t* const conf = rd_kafka_default_topic_conf_dup(client());
  rd_kafka_topic_conf_set(conf, "compression.codec", "none", nullptr, 0);
  uncompressed_.reset(rd_kafka_topic_new(client(), topic.c_str(), conf));
}

bool KafkaProducer::send(const std::string& topic, const KafkaMessage& message) {
  constexpr int kWaitMilliseconds = 100;
  for (;; rd_kafka_poll(client(), kWaitMilliseconds)) {
    const rd_kafka_resp_err_t error =
        rd_kafka_producev(client(), RD_KAFKA_V_TOPIC(topic.c_str()), RD_KAFKA_V_PARTITION(message.partition),
                          RD_KAFKA_V_KEY(address_of(message.key), message.key.value_or("").size()),
                          RD_KAFKA_V_VALUE(address_of(message.value), message.value.value_or("").size()),
                          RD_KAFKA_V_OPAQUE(reinterpret_cast<void*>(deliveries_.size())),
                          RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY), RD_KAFKA_V_END);
    if (error == RD_KAFKA_RESP_ERR__QUEUE_FULL) continue;
    if (error == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE) return false;
    if (error != RD_KAFKA_RESP_ERR_NO_ERROR) check_kafka(error, "write to topic '" + topic + "'");
    deliveries_.push_back({RD_KAFKA_RESP_ERR__IN_PROGRESS});
    return true;
  }
}

std::vector<KafkaProducer::Delivery> KafkaProducer::flush() {
  rd_kafka_flush(client(), -1);  // Each message has a time limit of its own.
  return std::exchange(deliveries_, {});
}

}  // namespace weir
