#include "io/kafka_client.h"

#include <fmt/core.h>
#include <syslog.h>

#include <array>

#include "io/log.h"

namespace weir {
namespace {

/// Called from the library's threads.
void log_for_kafka(const rd_kafka_t* /*client*/, int level, const char* facility, const char* text) {
  static SharedLimitedLog log;
  // All clients get all options, so each would name those that are for the other kind.
  if (std::string_view(facility) == "CONFWARN") return;
  if (level == LOG_DEBUG) return log_info(fmt::format("kafka: {}: {}", facility, text));
  if (level > LOG_WARNING) return;
  log.warn([&] { return fmt::format("kafka: {}", text); });
}

}  // namespace

KafkaError::KafkaError(std::string_view doing, std::string_view cause)
    : std::runtime_error(fmt::format("cannot {}: {}", doing, cause)) {}

void check_kafka(rd_kafka_resp_err_t code, std::string_view doing) {
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) throw KafkaError(doing, rd_kafka_err2str(code));
}

void check_kafka(rd_kafka_error_t* error, std::string_view doing) {
  const KafkaOwner<rd_kafka_error_t, rd_kafka_error_destroy> owned(error);
  if (owned) throw KafkaError(doing, rd_kafka_error_string(error));
}

KafkaClient open_kafka_client(rd_kafka_type_t type, const KafkaSettings& settings, KafkaProperties properties,
                              const std::function<void(rd_kafka_conf_t*)>& prepare) {
  properties.insert(properties.begin(), {{"client.id", "weir"},
                                         {"socket.keepalive.enable", "true"},
                                         {"socket.nagle.disable", "true"},
                                         {"reconnect.backoff.max.ms", "2000"},
                                         {"ssl.endpoint.identification.algorithm", "https"}});
  properties.append_range(settings.properties);
  KafkaOwner<rd_kafka_conf_t, rd_kafka_conf_destroy> conf(rd_kafka_conf_new());
  for (const auto& [name, value] : properties) {
    if (rd_kafka_conf_set(conf.get(), name.c_str(), value.c_str(), nullptr, 0) != RD_KAFKA_CONF_OK)
      throw std::runtime_error(fmt::format("librdkafka refuses the value of '{}'", name));
  }
  rd_kafka_conf_set_log_cb(conf.get(), log_for_kafka);
  if (prepare) prepare(conf.get());

  std::array<char, 512> cause{};
  rd_kafka_conf_t* const given = conf.release();  // The client takes it, unless it fails.
  KafkaClient client(rd_kafka_new(type, given, cause.data(), cause.size()));
  if (client) return client;
  conf.reset(given);
  throw std::runtime_error(fmt::format("the settings in 'kafka' cannot be used: {}", cause.data()));
}

}  // namespace weir
