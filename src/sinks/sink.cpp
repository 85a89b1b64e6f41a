#include "sinks/sink.h"

#include <array>

#include "sinks/file_sink.h"
#include "sinks/stdout_sink.h"

namespace weir {

SinkOpener read_sink(const YamlNode& node, SettingsContext& context) {
  static constexpr auto kKinds = std::to_array<SettingsKind<SinkOpener>>({
      {"stdout", read_stdout_sink},
      {"file", read_file_sink},
      {"tcp"},
      {"http"},
      {"alertmanager"},
      {"kafka"},
  });
  return read_kind<SinkOpener>(node, "a sink", kKinds, context);
}

}  // namespace weir
