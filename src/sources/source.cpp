#include "sources/source.h"

#include <array>

#include "io/wall_clock.h"
#include "sources/http_source.h"
#include "sources/reframer.h"
#include "sources/tcp_source.h"
#include "sources/udp_source.h"

namespace weir {
namespace {

template <SourceOpener (*Read)(const YamlNode&, SettingsContext&)>
SourceConfig as_listener(const YamlNode& node, SettingsContext& context) {
  return {.open = Read(node, context)};
}

SourceConfig as_table(const YamlNode& node, SettingsContext& context) {
  return {.table = read_table_options(node, context)};
}

SourceConfig as_topic(const YamlNode& node, SettingsContext& context) {
  return {.kafka = read_kafka_source(node, context)};
}

}  // namespace

SourceConfig read_source(const YamlEntry& entry, SettingsContext& context) {
  static constexpr auto kKinds = std::to_array<SettingsKind<SourceConfig>>({
      {"tcp", as_listener<read_tcp_source>},
      {"udp", as_listener<read_udp_source>},
      {"http", as_listener<read_http_source>},
      {"table", as_table},
      {"kafka", as_topic},
  });
  SourceConfig source = read_kind<SourceConfig>(entry.value, "a source", kKinds, context);
  source.name = entry.key.text;
  return source;
}

std::vector<std::string_view> stream_keys_and(std::vector<std::string_view> own) {
  own.insert(own.begin(), {"type", "listen", "allow", "reorder", "idle", "future", "unwrap"});
  return own;
}

SenderOptions read_sender_options(const Settings& settings) {
  SenderOptions sender;
  sender.reorder = settings.duration("reorder").value_or(sender.reorder);
  sender.idle = settings.is("idle", "never") ? kNever : settings.duration("idle").value_or(sender.idle);
  settings.context().has_idle_never |= sender.idle == kNever;
  sender.future = settings.duration("future").value_or(sender.future);
  return sender;
}

StreamOptions read_stream_options(const Settings& settings, std::string_view other_guards) {
  return {.listen = read_listen_options(settings, other_guards),
          .sender = read_sender_options(settings),
          .unwrap = settings.text("unwrap").value_or("")};
}

std::size_t read_max_connections(const Settings& settings) {
  return settings.integer("max_connections", 1, 1'000'000).value_or(kDefaultMaxConnections);
}

void sample_received(const SampleWriter& writer, std::uint64_t bytes) {
  writer.counter("weir_received_bytes_total", bytes, "Bytes read.");
}

std::unique_ptr<Sender> open_peer(Engine& engine, SenderOptions options, const std::string& source,
                                  const Address& peer) {
  options.source = source;
  options.name = to_string(peer);
  return engine.open(std::move(options), wall_time());
}

std::unique_ptr<Sender> open_line_peer(Engine& engine, const StreamOptions& options,
                                       const std::string& source, const Address& peer) {
  std::unique_ptr<Sender> sender = open_peer(engine, options.sender, source, peer);
  return options.unwrap.empty() ? std::move(sender) : unwrap_lines(std::move(sender), options.unwrap);
}

}  // namespace weir
