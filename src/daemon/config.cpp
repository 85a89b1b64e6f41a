#include "daemon/config.h"

#include <boost/container_hash/hash.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "compiler/checked_rules.h"
#include "compiler/rule_error.h"
#include "daemon/environment.h"
#include "daemon/resources.h"
#include "io/kafka_settings.h"
#include "kafka/key_check.h"
#include "rules/loader.h"
#include "sigma/mapping.h"
#include "sinks/stdout_sink.h"

namespace weir {
namespace {

constexpr auto kConfigKeys =
    std::to_array<std::string_view>({"rules", "workers", "state", "metrics", "sources", "sinks", "rejects",
                                     "limits", "log_format", "sigma_mapping", "kafka"});

/// Reports a key that is missing, or whose list or map is empty.
void require_some(const Settings& top, std::string_view key, std::string_view example) {
  const YamlNode* node = top.require(key);
  if (node == nullptr) return;
  if (node->is_null() ||
      ((node->is_list() || node->is_map()) && node->items.empty() && node->entries.empty())) {
    top.diagnostics().error(top.position_of(key),
                            fmt::format("'{0}' is empty; write, for example, '{0}: {1}'", key, example));
  }
}

void read_rule_paths(const Settings& top, const SettingsContext& context, Config& config) {
  require_some(top, "rules", "[rules.yaml]");
  for (const YamlNode& item : top.list("rules")) {
    const std::optional<std::string> text =
        read_text(item, "the path of a rule file or folder", context.diagnostics);
    if (!text) continue;
    std::error_code error;
    const std::filesystem::path path = context.folder / *text;
    if (text->empty() || (!std::filesystem::exists(path, error) && !error)) {
      context.diagnostics.error(item.position,
                                "there is no such file or folder; paths are relative to this file");
    } else {
      config.rule_paths.push_back(path);
    }
  }
}

void read_sources_and_sinks(const Settings& top, SettingsContext& context, Config& config) {
  require_some(top, "sources", "{apps: {type: tcp, listen: 5140}}");
  for (const YamlEntry& entry : top.entries("sources")) config.sources.push_back(read_source(entry, context));
  if (top.find("sinks") == nullptr) return;
  require_some(top, "sinks", "{out: {type: stdout}}");
  config.sinks.clear();
  for (const auto& [name, value] : top.entries("sinks")) {
    config.sinks.push_back({std::string(name.text), read_sink(value, context)});
    config.engine.report_ceased |= config.sinks.back().opener.follows_matches;
  }
}

void read_state_and_rejects(const Settings& top, const SettingsContext& context, Config& config) {
  if (!top.is("state", "none")) {
    const std::string folder = top.text("state").value_or("weir-state");
    config.use_state_folder(context.folder / folder);
    if (std::error_code ignored; folder.empty() || std::filesystem::is_regular_file(config.state, ignored))
      context.diagnostics.error(top.position_of("state"), "'state' must name a folder, or be none");
  }
  if (top.is("rejects", "none")) {
    config.rejects.clear();
  } else if (top.find("rejects") != nullptr) {
    config.rejects = top.output_path("rejects").value_or("");
  }
}

void read_limits(const YamlNode& node, SettingsContext& context, Config& config) {
  const Settings limits(node, "'limits'", context, {"cascade", "memory", "rejects", "spool", "log", "drain"});
  if (const auto memory = limits.bytes("memory", kLeastMemoryLimit, kMostMemoryLimit))
    limit_memory(config.engine, *memory);
  config.engine.cascade = limits.integer("cascade", 1, 1'000'000'000'000).value_or(config.engine.cascade);
  config.reject_bytes =
      limits.bytes("rejects", 128 << 10, std::uint64_t{1} << 40).value_or(config.reject_bytes);
  config.spool_bytes = limits.bytes("spool", 1 << 20, std::uint64_t{1} << 40).value_or(config.spool_bytes);
  config.log_bytes = limits.bytes("log", 1 << 10, std::uint64_t{1} << 40).value_or(config.log_bytes);
  config.drain = limits.duration("drain");
}

std::size_t hash_of_setting(const YamlNode& node) {
  std::size_t hash = std::hash<std::string_view>()(node.text);
  for (const YamlNode& item : node.items) boost::hash_combine(hash, hash_of_setting(item));
  for (const auto& [key, value] : node.entries)
    hash += boost::hash_value(std::pair(hash_of_setting(key), hash_of_setting(value)));
  return hash;
}

Diagnostic unknown_sink(const Rule& rule, const std::string& sink, std::span<const std::string_view> known) {
  return error_in_rule(rule, fmt::format("sends to '{}', which is not a sink in the configuration{}", sink,
                                         suggestion(sink, known)));
}

}  // namespace

void read_config(const std::filesystem::path& path, Config& config) {
  Diagnostics diagnostics;
  const YamlFile file =
      YamlFile::load(path, diagnostics, [&](std::string_view text, const SourcePosition& at) {
        return expand_environment(text, at, diagnostics);
      });
  if (file.documents().empty()) {
    diagnostics.file_error(path.string(), "the configuration is empty; it needs 'rules' and 'sources'");
    diagnostics.throw_if_errors();
  }
  if (file.documents().size() > 1) {
    diagnostics.error(file.documents()[1].position,
                      "a configuration is one YAML document; remove the '---' above");
  }
  if (file.root().find("types") != nullptr || is_sigma_document(file.root())) {
    diagnostics.file_error(
        path.string(),
        "this is a rule file, not a configuration; to try it, use --rules with --tcp or --udp");
    diagnostics.throw_if_errors();
  }

  SettingsContext context{path.parent_path(), diagnostics};
  const Settings top(file.root(), "the configuration", context, {std::from_range, kConfigKeys});
  read_rule_paths(top, context, config);
  config.sigma_mapping = locate_sigma_mapping(top.text("sigma_mapping").value_or(""), context.folder);
  config.engine.workers = top.integer("workers", 1, kMaxWorkers).value_or(config.engine.workers);
  if (const YamlNode* node = top.find("metrics")) {
    config.metrics = read_listen_options(Settings(*node, "'metrics'", context, {"listen", "allow"}));
  }
  config.log_format = static_cast<LogFormat>(top.choice("log_format", kLogFormats).value_or(0));
  if (const YamlNode* node = top.find("kafka"))
    config.kafka = context.kafka = read_kafka_settings(*node, context);
  read_sources_and_sinks(top, context, config);
  config.engine.follows_wall = !context.has_idle_never;
  read_state_and_rejects(top, context, config);
  if (const YamlNode* node = top.find("limits")) read_limits(*node, context, config);
  diagnostics.throw_if_errors();
  config.file = path;
  for (const auto& [key, value] : file.root().entries)
    config.settings.emplace(key.text, hash_of_setting(value));
}

Config::Config() : engine{.workers = default_workers()}, sinks{{"stdout", {open_stdout_sink}}} {
  limit_memory(engine, default_memory_limit());
}

void Config::use_state_folder(std::filesystem::path folder) {
  state = std::move(folder);
  rejects = state / "rejects.jsonl";
}

Rules load_rules(Config& config) {
  std::vector<std::string> tables;
  for (const SourceConfig& source : config.sources) {
    if (source.table) tables.push_back(source.table->entity);
    if (source.kafka && source.kafka->is_broadcast) tables.push_back(source.kafka->entity);
  }
  Rules rules = Rules::load(config.rule_paths, tables, config.sigma_mapping);
  const std::vector<std::string_view> sinks(std::from_range,
                                            config.sinks | std::views::transform(&SinkConfig::name));

  std::vector<Diagnostic> errors = check_kafka_keys(config.sources, rules);
  for (const Rule& rule : rules.checked().rules) {
    for (const std::vector<Action>* actions : {&rule.then, &rule.clear}) {
      for (const Action& action : *actions) {
        for (const std::string& name : action.to) {
          if (!std::ranges::contains(sinks, name)) errors.push_back(unknown_sink(rule, name, sinks));
        }
      }
    }
  }
  config.warnings = rules.warnings();
  for (const SourceConfig& source : config.sources) {
    if (!source.table) continue;
    for (Diagnostic& found : check_table(*source.table, rules))
      (found.severity == Diagnostic::Severity::error ? errors : config.warnings).push_back(std::move(found));
  }
  if (!errors.empty()) throw LoadError(std::move(errors));
  return rules;
}

LoadedConfig load_config_file(const std::filesystem::path& path, const std::string& sigma_mapping) {
  Config config;
  std::vector<Diagnostic> errors;
  try {
    read_config(path, config);
  } catch (const LoadError& error) {
    errors = error.diagnostics();
  }
  if (!sigma_mapping.empty()) config.sigma_mapping = sigma_mapping;
  try {
    if (!config.rule_paths.empty()) {
      Rules rules = load_rules(config);
      if (errors.empty()) return {std::move(config), std::move(rules)};
    }
  } catch (const LoadError& error) {
    errors.append_range(error.diagnostics());
  }
  throw LoadError(std::move(errors));
}

bool is_config_file(const std::filesystem::path& path) {
  try {
    Diagnostics ignored;
    const YamlFile file = YamlFile::load(path, ignored);
    const YamlNode& top = file.root();
    if (is_sigma_document(top)) return false;
    // Both kinds of file have `rules`: one holds paths, the other maps.
    if (const YamlNode* rules = top.find("rules"); rules != nullptr && !list_or_single(*rules).empty()) {
      return list_or_single(*rules).front().is_scalar() && top.find("types") == nullptr;
    }
    return std::ranges::any_of(
        kConfigKeys, [&](std::string_view key) { return key != "rules" && top.find(key) != nullptr; });
  } catch (const LoadError&) {
    return false;
  }
}

}  // namespace weir
