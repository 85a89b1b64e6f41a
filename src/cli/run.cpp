#include <fmt/core.h>

#ifdef WEIR_HAS_MIMALLOC
#include <mimalloc.h>
#endif

#include <csignal>
#include <iostream>

#include "cli/commands.h"
#include "daemon/daemon.h"
#include "kafka/key_check.h"
#include "sources/tcp_source.h"
#include "sources/udp_source.h"

namespace weir {
namespace {

ListenOptions listen_flag(std::string_view flag, const std::string& text) {
  const std::optional<Address> address = parse_address(text);
  if (!address) throw UsageError(fmt::format("{} takes {}, not '{}'", flag, kAddressForms, text));
  if (!address->is_loopback()) {
    throw UsageError(fmt::format(
        "{} takes a loopback address; to listen on {}, use a configuration file with an 'allow' list", flag,
        text));
  }
  return {*address};
}

LoadedConfig load_flags(const RunOptions& options) {
  if (options.rules.empty() || (options.tcp.empty() && options.udp.empty())) {
    throw UsageError("run needs a configuration file, or --rules with --tcp or --udp; see weir run --help");
  }
  Config config;
  if (!options.state.empty() && options.state != "none") config.use_state_folder(options.state);
  config.rule_paths = options.rules;
  config.sigma_mapping = options.sigma_mapping;
  if (!options.tcp.empty())
    config.sources.push_back({"tcp", tcp_source({{listen_flag("--tcp", options.tcp)}})});
  if (!options.udp.empty())
    config.sources.push_back({"udp", udp_source({{listen_flag("--udp", options.udp)}})});
  if (!options.metrics.empty()) config.metrics = listen_flag("--metrics", options.metrics);
  Rules rules = load_rules(config);
  return {std::move(config), std::move(rules)};
}

/// librdkafka's queue fills and drains several times a second. With the allocator's own delay, the kernel
/// would take that memory back and zero it again each time.
void keep_freed_memory_longer() {
#ifdef WEIR_HAS_MIMALLOC
  constexpr long kMilliseconds = 1000;
  mi_option_set(mi_option_decommit_delay, kMilliseconds);
  mi_option_set(mi_option_segment_decommit_delay, kMilliseconds);
#endif
}

/// Sets `format` as soon as it is known.
ExitStatus load_and_run(const RunOptions& options, LogFormat& format) {
  if (options.log_format == "json") set_log_format(format = LogFormat::json);
  auto [config, rules] =
      options.config.empty() ? load_flags(options) : load_config_file(options.config, options.sigma_mapping);
  if (options.log_format.empty()) set_log_format(format = config.log_format);
  if (options.workers != 0) config.engine.workers = options.workers;
  for (const Diagnostic& warning : config.warnings) {
    if (format == LogFormat::json) {
      log_warning(to_string(warning));
    } else {
      std::cerr << to_string(warning);
    }
  }
  if (reads_kafka(config.sources)) keep_freed_memory_longer();
  return run_daemon(config, rules) ? ExitStatus::done : ExitStatus::failed;
}

}  // namespace

ExitStatus run_command(const RunOptions& options) {
  std::signal(SIGHUP, SIG_IGN);  // A reload that comes while the rules first load must not end the process.
  LogFormat format = LogFormat::text;
  try {
    return load_and_run(options, format);
  } catch (const LoadError& error) {
    if (format == LogFormat::text) throw;
    for (const Diagnostic& diagnostic : error.diagnostics()) log_error(to_string(diagnostic));
    return ExitStatus::usage;
  } catch (const UsageError&) {
    throw;
  } catch (const std::exception& error) {
    if (format == LogFormat::text) throw;
    log_error(error.what());
    return ExitStatus::failed;
  }
}

}  // namespace weir
