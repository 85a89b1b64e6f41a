#include <fmt/core.h>

#include <iostream>

#include "cli/commands.h"
#include "daemon/daemon.h"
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
  if (!options.tcp.empty())
    config.sources.push_back({"tcp", tcp_source({{listen_flag("--tcp", options.tcp)}})});
  if (!options.udp.empty())
    config.sources.push_back({"udp", udp_source({{listen_flag("--udp", options.udp)}})});
  if (!options.metrics.empty()) config.metrics = listen_flag("--metrics", options.metrics);
  Rules rules = load_rules(config);
  return {std::move(config), std::move(rules)};
}

}  // namespace

ExitStatus run_command(const RunOptions& options) {
  auto [config, rules] = options.config.empty() ? load_flags(options) : load_config_file(options.config);
  if (options.workers != 0) config.engine.workers = options.workers;
  for (const Diagnostic& warning : rules.warnings()) std::cerr << to_string(warning);
  return run_daemon(config, rules) ? ExitStatus::done : ExitStatus::failed;
}

}  // namespace weir
