#include "sinks/sink.h"

#include <array>

#include "sinks/alertmanager_sink.h"
#include "sinks/file_sink.h"
#include "sinks/http_sink.h"
#include "sinks/kafka_sink.h"
#include "sinks/stdout_sink.h"
#include "sinks/tcp_sink.h"

namespace weir {

void sample_records(const SampleWriter& writer, std::uint64_t written, std::uint64_t refused) {
  writer.counter("weir_records_total", written, "Records written.");
  writer.counter("weir_sink_refused_records_total", refused, "Records that the receiver refused for good.");
}

SinkOpener read_sink(const YamlNode& node, SettingsContext& context) {
  static constexpr auto kKinds = std::to_array<SettingsKind<SinkOpener>>({
      {"stdout", read_stdout_sink},
      {"file", read_file_sink},
      {"tcp", read_tcp_sink},
      {"http", read_http_sink},
      {"alertmanager", read_alertmanager_sink},
      {"kafka", read_kafka_sink},
  });
  return read_kind<SinkOpener>(node, "a sink", kKinds, context);
}

}  // namespace weir
