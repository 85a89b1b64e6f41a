#include "io/kafka_settings.h"

#include <fmt/core.h>
#include <librdkafka/rdkafka.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "io/kafka_client.h"

namespace weir {
namespace {

/// Before 2.6.1, its SCRAM nonce is one that Kafka 3.8.1 and later refuse as "invalid credentials".
constexpr int kFirstVersionWithScram = 0x02060100;

/// What delivery, fencing and the clocks depend on, and what other keys set.
constexpr auto kOwnKafkaProperties = std::to_array<std::string_view>(
    {"acks", "auto.commit.enable", "auto.offset.reset", "bootstrap.servers", "delivery.report.only.error",
     "enable.auto.commit", "enable.auto.offset.store", "enable.idempotence", "enable.partition.eof",
     "fetch.wait.max.ms", "group.id", "isolation.level", "metadata.broker.list",
     "partition.assignment.strategy", "request.required.acks", "session.timeout.ms", "transaction.timeout.ms",
     "transactional.id"});

/// Of a topic, and of a group, whose name is part of one.
std::string read_kafka_name(const Settings& settings, std::string_view key) {
  static const RE2 kName(R"([\w.-]{1,230})");
  const std::optional<std::string> name = settings.text(key);
  if (name && !RE2::FullMatch(*name, kName)) {
    settings.refuse(key, fmt::format("'{}' must be 1 to 230 letters, digits, '.', '_' or '-'", key));
  }
  return name.value_or("");
}

std::string read_brokers(const Settings& settings) {
  static const RE2 kAddresses(R"(\s*(?:(?:[\w.-]+|\[[\w:.%]+\])(?::\d{1,5})?\s*(?:,\s*|$))+)");
  constexpr std::string_view kForm =
      "'brokers' must be hosts and ports, such as [kafka-1:9092, kafka-2:9092]";
  if (settings.require("brokers") != nullptr && settings.list("brokers").empty())
    settings.diagnostics().error(settings.position_of("brokers"), std::string(kForm));
  std::string brokers;
  for (const YamlNode& item : settings.list("brokers")) {
    const std::optional<std::string> text = read_text(item, "a broker", settings.diagnostics());
    if (text && !RE2::FullMatch(*text, kAddresses))
      settings.diagnostics().error(item.position, std::string(kForm));
    brokers += (brokers.empty() ? "" : ",") + text.value_or("");
  }
  return brokers;
}

void read_kafka_tls_files(const YamlNode& node, SettingsContext& context, KafkaProperties& properties) {
  const Settings tls(node, "'tls'", context, {"ca", "cert", "key"});
  if (tls.find("cert") != nullptr) tls.require("key");
  if (tls.find("key") != nullptr) tls.require("cert");
  for (const auto& [key, property] : {std::pair{"ca", "ssl.ca.location"},
                                      {"cert", "ssl.certificate.location"},
                                      {"key", "ssl.key.location"}}) {
    if (const auto path = tls.input_path(key)) properties.emplace_back(property, path->string());
  }
}

void read_sasl(const YamlNode& node, SettingsContext& context, KafkaProperties& properties) {
  static constexpr std::array<std::string_view, 3> kMechanisms{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"};
  const Settings sasl(node, "'sasl'", context, {"mechanism", "username", "password"});
  const std::size_t mechanism = sasl.choice("mechanism", kMechanisms).value_or(0);
  if (mechanism > 0 && rd_kafka_version() < kFirstVersionWithScram) {
    sasl.refuse("mechanism",
                fmt::format("SCRAM needs librdkafka 2.6.1 or later, and this system has {}, whose "
                            "logins Kafka refuses; use PLAIN over TLS, or a client certificate",
                            rd_kafka_version_str()));
  }
  properties.emplace_back("sasl.mechanism", kMechanisms.at(mechanism));
  for (const std::string key : {"username", "password"}) {
    sasl.require(key);
    properties.emplace_back("sasl." + key, sasl.text(key).value_or(""));
  }
}

void read_kafka_security(const Settings& settings, KafkaProperties& properties) {
  const YamlNode* sasl = settings.find("sasl");
  const YamlNode* tls = settings.find("tls");
  const bool has_files = tls != nullptr && tls->is_map();
  // A password goes in the clear only if that is asked for.
  const bool has_tls = has_files || settings.boolean("tls").value_or(sasl != nullptr);
  if (has_files) read_kafka_tls_files(*tls, settings.context(), properties);
  if (sasl != nullptr) read_sasl(*sasl, settings.context(), properties);
  properties.emplace_back("security.protocol",
                          std::string(sasl != nullptr ? "sasl_" : "") + (has_tls ? "ssl" : "plaintext"));
}

void read_kafka_options(const Settings& settings, KafkaProperties& properties) {
  const KafkaOwner<rd_kafka_conf_t, rd_kafka_conf_destroy> trial(rd_kafka_conf_new());
  for (const auto& [key, node] : settings.entries("options")) {
    const std::string name(key.text);
    const std::optional<std::string> value = read_text(node, "an option", settings.diagnostics());
    if (!value) continue;
    // The library's own message would repeat the value.
    const rd_kafka_conf_res_t result =
        rd_kafka_conf_set(trial.get(), name.c_str(), value->c_str(), nullptr, 0);
    if (std::ranges::contains(kOwnKafkaProperties, name)) {
      settings.diagnostics().error(key.position, fmt::format("weir sets '{}' itself", name));
    } else if (result == RD_KAFKA_CONF_UNKNOWN) {
      settings.diagnostics().error(key.position, fmt::format("librdkafka has no property '{}'", name));
    } else if (result != RD_KAFKA_CONF_OK) {
      settings.diagnostics().error(node.position, fmt::format("librdkafka refuses this value of '{}'", name));
    }
    properties.emplace_back(name, *value);
  }
}

}  // namespace

std::shared_ptr<const KafkaSettings> read_kafka_settings(const YamlNode& node, SettingsContext& context) {
  const Settings settings(node, "'kafka'", context,
                          {"brokers", "tls", "sasl", "options", "group", "checkpoints", "commit", "timeout"});
  KafkaSettings kafka{.properties = {{"bootstrap.servers", read_brokers(settings)}},
                      .group = read_kafka_name(settings, "group"),
                      .checkpoints = read_kafka_name(settings, "checkpoints")};
  if (kafka.checkpoints.empty()) kafka.checkpoints = kafka.group + "-checkpoints";
  read_kafka_security(settings, kafka.properties);
  read_kafka_options(settings, kafka.properties);
  kafka.commit = settings.timeout("commit").value_or(kafka.commit);
  kafka.timeout = settings.duration("timeout").value_or(kafka.timeout);
  if (kafka.timeout < kSecond || kafka.timeout > 5 * kMinute)
    context.diagnostics.error(settings.position_of("timeout"), "'timeout' must be from 1s to 5m");
  return std::make_shared<const KafkaSettings>(std::move(kafka));
}

std::string read_kafka_topic(const Settings& settings) {
  if (!settings.context().kafka) {
    settings.refuse("type", "this needs a top-level 'kafka', such as 'kafka: {brokers: [localhost:9092]}'");
  }
  settings.require("topic");
  return read_kafka_name(settings, "topic");
}

}  // namespace weir
