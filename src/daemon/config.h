#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "io/listen_options.h"
#include "io/log.h"
#include "sinks/sink.h"
#include "sources/source.h"
#include "weir/diagnostic.h"
#include "weir/engine.h"

namespace weir {

struct SinkConfig {
  std::string name;
  SinkOpener opener;
};

/// What the daemon is to do, checked and with nothing opened.
struct Config {
  /// The defaults: no source, and one sink called stdout.
  Config();

  /// Sets `state`, and puts the rejects in it.
  void use_state_folder(std::filesystem::path folder);

  std::filesystem::path file;  ///< Empty if it came from flags.
  /// Each top-level key with a hash of its value, to tell what has changed.
  std::set<std::pair<std::string, std::size_t>> settings;
  std::vector<std::filesystem::path> rule_paths;
  std::string sigma_mapping;  ///< Empty to leave the choice to the rule files.
  EngineOptions engine;
  std::filesystem::path state;  ///< The state folder; empty for `none`.
  std::optional<ListenOptions> metrics;
  LogFormat log_format = LogFormat::text;
  std::vector<Diagnostic> warnings;  ///< About the rules and the tables, from `load_rules`.
  std::shared_ptr<const KafkaSettings> kafka;
  std::vector<SourceConfig> sources;
  std::vector<SinkConfig> sinks;
  std::filesystem::path rejects;  ///< Empty if they are only counted and logged.
  std::uint64_t reject_bytes = std::uint64_t{64} << 20;
  std::uint64_t spool_bytes = std::uint64_t{1} << 30;  ///< For each sink.
  std::uint64_t log_bytes = std::uint64_t{512} << 20;
  std::optional<Duration> drain;  ///< SinkContext::patience. The default depends on `state`.
};

/// Fills in as much as can be read, and leaves the rules unread. Throws LoadError.
void read_config(const std::filesystem::path& path, Config& config);

/// Compiles the rules, and checks the tables and that each `to` names a sink. Throws LoadError.
Rules load_rules(Config& config);

struct LoadedConfig {
  Config config;
  Rules rules;
};

/// Reads a configuration and its rules, and opens no socket. Throws LoadError with every error in either.
LoadedConfig load_config_file(const std::filesystem::path& path, const std::string& sigma_mapping = {});

/// Whether a file is a configuration rather than a rule file, by its top-level keys. False for a folder
/// and for a file that is not YAML.
bool is_config_file(const std::filesystem::path& path);

}  // namespace weir
