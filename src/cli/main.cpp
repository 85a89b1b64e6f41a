#include <CLI/CLI.hpp>

#include <functional>
#include <iostream>

#include "cli/commands.h"
#include "core/time_text.h"
#include "daemon/resources.h"
#include "weir/diagnostic.h"

namespace weir {
namespace {

/// The command line, and the command that it chose.
class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "weir " WEIR_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer(R"(Examples:
  weir run --rules rules.yaml --tcp 127.0.0.1:5140
  weir replay rules.yaml events.jsonl
  weir test rules/

Exit status: 0 done; 1 failed; 2 wrong usage, rules or configuration; 3 replay rejected some input.)");
  }

  /// Adds a command. `declare` binds its flags to the options that `function` is given.
  template <typename Options>
  void add(const char* name, const char* summary, void (*declare)(CLI::App&, Options&),
           ExitStatus (*function)(const Options&)) {
    auto options = std::make_shared<Options>();
    CLI::App& command = *app_.add_subcommand(name, summary);
    declare(command, *options);
    command.callback([this, options, function] { chosen_ = [=] { return function(*options); }; });
  }

  ExitStatus run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? ExitStatus::done : ExitStatus::usage;
    }
    if (chosen_) return chosen_();
    std::cerr << app_.help();
    return ExitStatus::usage;
  }

 private:
  CLI::App app_{"weir runs YAML rules over JSON event streams.", "weir"};
  std::function<ExitStatus()> chosen_;
};

void add_workers(CLI::App& command, unsigned& workers) {
  command.add_option("--workers", workers, "Worker threads (default: the cores this process may use)")
      ->option_text("N")
      ->check(CLI::Range(1U, kMaxWorkers));
}

void add_sigma_mapping(CLI::App& command, std::string& mapping) {
  command
      .add_option("--sigma-mapping", mapping,
                  "For Sigma rules: evtx (the default), winlogbeat, flat or a file")
      ->option_text("NAME|PATH");
}

void declare_run(CLI::App& command, RunOptions& options) {
  auto* config = command.add_option("CONFIG", options.config, "A configuration file")->type_name("");
  const auto trial = [&](const char* flag, auto& value, const char* text, const char* help) {
    return command.add_option(flag, value, help)->option_text(text)->excludes(config);
  };
  trial("--rules", options.rules, "PATH", "A rule file or folder; may be repeated")->allow_extra_args(false);
  add_sigma_mapping(command, options.sigma_mapping);
  trial("--tcp", options.tcp, "ADDR", "Read JSON lines from TCP connections to this loopback address");
  trial("--udp", options.udp, "ADDR", "Read JSON lines from UDP datagrams to this loopback address");
  trial("--metrics", options.metrics, "ADDR", "Serve /metrics, /-/healthy and /-/ready here");
  trial("--state", options.state, "DIR", "Keep the rules' state, rejects and undelivered records here");
  add_workers(command, options.workers);
  command.add_option("--log-format", options.log_format, "text (the default) or json")
      ->check(CLI::IsMember({"text", "json"}))
      ->option_text("FORMAT");
  command.footer(R"(Examples:
  weir run config/weir.yaml
  weir run --rules rules.yaml --tcp 127.0.0.1:5140 --metrics 127.0.0.1:9464)");
}

void add_replay_settings(CLI::App& command, ReplaySettings& options) {
  options.workers = default_workers();
  add_workers(command, options.workers);
  const auto set_advance = [&options](const std::string& text) {
    const auto duration = parse_duration(text);
    if (!duration)
      throw CLI::ValidationError("--advance", "'" + text + "' is not a duration such as 90s or 1h");
    options.advance = *duration;
  };
  command
      .add_option_function<std::string>("--advance", set_advance, "Move the clock on after the last object")
      ->option_text("D");
  command.add_option("--unwrap", options.unwrap, "Read the objects of the list at this path in each object")
      ->option_text("PATH");
  command
      .add_option("--memory", options.memory_bytes,
                  "Memory for the rules (default: half of what this process may use)")
      ->option_text("SIZE")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->check(CLI::Range(kLeastMemoryLimit, kMostMemoryLimit));
  command
      .add_option("--sort-memory", options.sort_bytes, "Memory for sorting files by time (default: 256MiB)")
      ->option_text("SIZE")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->check(CLI::Range(std::size_t{64} << 10, std::size_t{1} << 40));
}

void declare_replay(CLI::App& command, ReplayOptions& options) {
  command.add_option("RULES", options.rules, "A rule file or folder")->required()->type_name("");
  command.add_option("FILE", options.files, "Files of JSON objects; none, or -, for stdin")->type_name("");
  add_sigma_mapping(command, options.sigma_mapping);
  add_replay_settings(command, options.settings);
  command.footer(R"(Examples:
  weir replay rules.yaml events.jsonl
  weir replay rules/ monday.jsonl.gz tuesday.jsonl.gz --advance 1h
  tail -f app.log | weir replay rules.yaml)");
}

void declare_why(CLI::App& command, WhyOptions& options) {
  command.add_option("RULES", options.replay.rules, "A rule file or folder")->required()->type_name("");
  command.add_option("FILE", options.replay.files, "Files of JSON objects; - for stdin")
      ->required()
      ->type_name("");
  command.add_option("--rule", options.rule, "The rule to follow: its name, or a Sigma title or id")
      ->required()
      ->option_text("NAME");
  command.add_option("--where", options.where, "Follow only the matches that start from such an object")
      ->option_text("EXPR");
  add_sigma_mapping(command, options.replay.sigma_mapping);
  add_replay_settings(command, options.replay.settings);
  command.footer(R"(Examples:
  weir why rules.yaml events.jsonl --rule break-in
  weir why rules.yaml events.jsonl --rule break-in --where "user == 'ann'")");
}

void declare_explain(CLI::App& command, ExplainOptions& options) {
  command.add_option("RULES", options.rules, "A rule file or folder")->required()->type_name("");
  add_sigma_mapping(command, options.sigma_mapping);
  command.add_option("--format", options.format, "text (the default), json, dot or mermaid")
      ->check(CLI::IsMember({"text", "json", "dot", "mermaid"}))
      ->option_text("FORMAT");
  command.footer(R"(Examples:
  weir explain rules.yaml
  weir explain rules/ --format dot | dot -Tsvg > network.svg)");
}

void declare_test(CLI::App& command, TestOptions& options) {
  command.add_option("PATH", options.paths, "Rule files, or folders of them")->required()->type_name("");
  options.workers = default_workers();
  add_workers(command, options.workers);
  add_sigma_mapping(command, options.sigma_mapping);
  command.add_option("--junit", options.junit, "Also write the results as JUnit XML")->option_text("FILE");
  command.footer(R"(Examples:
  weir test rules.yaml
  weir test rules/ --junit report.xml)");
}

void declare_check(CLI::App& command, CheckOptions& options) {
  command.add_option("PATH", options.path, "A rule file or folder, or a configuration file")
      ->required()
      ->type_name("");
  add_sigma_mapping(command, options.sigma_mapping);
  command.footer(R"(Examples:
  weir check rules/
  weir check config/weir.yaml)");
}

ExitStatus dispatch(int argc, char** argv) {
  try {
    CommandLine line;
    line.add("run", "Run the daemon", declare_run, run_command);
    line.add("replay", "Run files through the rules and print the records", declare_replay, replay_command);
    line.add("check", "Validate rules or a configuration", declare_check, check_command);
    line.add("test", "Run the tests in rule files", declare_test, test_command);
    line.add("explain", "Show the compiled network, and how rules are split over workers", declare_explain,
             explain_command);
    line.add("why", "Show where the matches of a rule stop", declare_why, why_command);
    return line.run(argc, argv);
  } catch (const LoadError& error) {
    std::cerr << error.what();
    return ExitStatus::usage;
  } catch (const UsageError& error) {
    std::cerr << "weir: " << error.what() << '\n';
    return ExitStatus::usage;
  } catch (const OutOfMemory& error) {
    std::cerr << "weir: " << error.what() << "; raise --memory\n";
    return ExitStatus::failed;
  } catch (const std::exception& error) {
    std::cerr << "weir: " << error.what() << '\n';
    return ExitStatus::failed;
  }
}

}  // namespace
}  // namespace weir

int main(int argc, char** argv) { return static_cast<int>(weir::dispatch(argc, argv)); }
