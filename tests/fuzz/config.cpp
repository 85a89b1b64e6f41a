// Any text is a configuration, or is refused with a cause.

#include "daemon/config.h"

#include "harness.h"

void weir::fuzz(std::string_view /*input*/) {
  try {
    // Not load_config_file, which would walk any folder that `rules` names.
    Config config;
    read_config(kInputPath, config);
    require(!config.rule_paths.empty() && !config.sources.empty() && !config.sinks.empty(),
            "a configuration has rules, sources and sinks");
    for (const SourceConfig& source : config.sources)
      require(source.open || source.table, "a source can be opened");
    for (const SinkConfig& sink : config.sinks) require(bool(sink.opener.open), "a sink can be opened");
  } catch (const LoadError& error) {
    require_cause(error);
  }
}
