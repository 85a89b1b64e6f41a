#include "sources/source.h"

#include <array>

#include "io/wall_clock.h"
#include "sources/tcp_source.h"
#include "sources/udp_source.h"

namespace weir {

SourceOpener read_source(const YamlNode& node, SettingsContext& context) {
  static constexpr auto kKinds = std::to_array<SettingsKind<SourceOpener>>({
      {"tcp", read_tcp_source},
      {"udp", read_udp_source},
      {"http"},
      {"table"},
      {"kafka"},
  });
  return read_kind<SourceOpener>(node, "a source", kKinds, context);
}

std::vector<std::string_view> stream_keys_and(std::vector<std::string_view> own) {
  own.insert(own.begin(), {"type", "listen", "allow", "reorder", "idle", "future"});
  return own;
}

StreamOptions read_stream_options(const Settings& settings) {
  StreamOptions options{.listen = read_listen_options(settings)};
  SenderOptions& sender = options.sender;
  sender.reorder = settings.duration("reorder").value_or(sender.reorder);
  sender.idle = settings.is("idle", "never") ? kNever : settings.duration("idle").value_or(sender.idle);
  settings.context().has_idle_never |= sender.idle == kNever;
  sender.future = settings.duration("future").value_or(sender.future);
  return options;
}

void sample_traffic(const SampleWriter& writer, std::uint64_t bytes, std::uint64_t refused) {
  writer.counter("weir_received_bytes_total", bytes, "Bytes read.");
  writer.counter("weir_refused_total", refused, "Connections and datagrams from peers that are not allowed.");
}

std::unique_ptr<Sender> open_peer(Engine& engine, SenderOptions options, const std::string& source,
                                  const Address& peer) {
  options.source = source;
  options.name = to_string(peer);
  return engine.open(std::move(options), wall_time());
}

}  // namespace weir
