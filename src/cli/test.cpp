#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <optional>

#include "cli/commands.h"
#include "cli/replay_engine.h"
#include "cli/test_cases.h"
#include "cli/test_compare.h"
#include "cli/test_junit.h"
#include "cli/wording.h"
#include "compiler/checked_rules.h"
#include "io/wall_clock.h"
#include "rules/loader.h"
#include "sources/file_bytes.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

/// What may explain a failure, beyond the records.
void add_hints(const Rules& rules, const ReplayResult& result, std::vector<std::string>& report) {
  const std::vector<std::string> names = rules.names();
  const auto hint = [&](const char* title, std::uint64_t RuleStatistics::* count) {
    std::vector<std::string> having;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (result.statistics.rules[i].*count != 0) having.push_back(names[i]);
    }
    if (!having.empty()) report.push_back(fmt::format("note: {}: {}", title, listed(having)));
  };
  hint("rules with errors", &RuleStatistics::errors);
  hint("rules still waiting at the end (`advance` moves the clock on)", &RuleStatistics::open_waits);
  if (result.input.untyped != 0)
    report.push_back("note: " + counted(result.input.untyped, "object") + " matched no type");
}

/// Lines about why it failed; none if it passed.
std::vector<std::string> run_test(const Rules& rules, const TestCase& test, unsigned workers) {
  require_clock(rules);
  const ReplayInput input = test.input_file.empty()
                                ? ReplayInput{"input", [&] { return read_text_then(test.input); }}
                                : file_input(test.input_file.string());
  std::string records;
  std::vector<std::string> notices;
  const ReplayResult result =
      replay_files(rules, {input}, {.workers = workers, .advance = test.advance},
                   {.records = [&](std::string_view lines) { records += lines; },
                    .notice = [&](const std::string& notice) { notices.push_back("note: " + notice); }});
  const std::optional<TimeField>& time = rules.checked().time;
  std::vector<std::string> report =
      compare_records(test.expected, records, time ? time->format : TimeFormat());
  if (report.empty()) return report;
  report.append_range(notices);
  add_hints(rules, result, report);
  return report;
}

/// A file is tested alone if it can be, and otherwise with the rule set that its folder makes.
Rules rules_under_test(const fs::path& file, const fs::path& given, const std::string& sigma_mapping) {
  const auto load = [&](const fs::path& path) { return Rules::load({path}, {}, sigma_mapping); };
  if (file == given) return load(file);
  std::exception_ptr alone;
  try {
    if (Rules rules = load(file); !rules.names().empty()) return rules;
  } catch (const LoadError&) {
    alone = std::current_exception();
  }
  try {
    return load(given);
  } catch (const LoadError&) {
    if (alone) std::rethrow_exception(alone);
    throw;
  }
}

class TestRun {
 public:
  explicit TestRun(const TestOptions& options) : options_(options) {}

  ExitStatus run() {
    for (const fs::path& given : options_.paths) {
      Diagnostics diagnostics;
      const std::vector<fs::path> files = list_rule_files({given}, diagnostics);
      diagnostics.throw_if_errors();
      for (const fs::path& file : files) run_file(file, given);
    }
    if (passed_ + failed_ == 0)
      std::cerr << "weir: no test was found; a rule file keeps them under `tests`\n";
    std::cout << passed_ << " passed, " << failed_ << " failed\n";
    if (!options_.junit.empty()) write_junit(outcomes_, options_.junit);
    if (unloadable_) return ExitStatus::usage;
    return failed_ == 0 && passed_ != 0 ? ExitStatus::done : ExitStatus::failed;
  }

 private:
  void run_file(const fs::path& file, const fs::path& given) {
    try {
      const std::vector<TestCase> tests = read_test_cases(file);
      if (tests.empty() && file != given) return;
      const Rules rules = rules_under_test(file, given, options_.sigma_mapping);
      print_warnings(rules.warnings());
      for (const TestCase& test : tests) run_one(file, rules, test);
    } catch (const LoadError& error) {
      std::cerr << error.what();
      TestOutcome outcome{.name = "loading"};
      for (const Diagnostic& problem : error.diagnostics())
        outcome.failure.push_back(fmt::format("{}:{}: {}", problem.file, problem.line, problem.message));
      std::cout << "FAIL  " << printable(file.string()) << ": cannot be loaded\n" << std::flush;
      record(file, std::move(outcome));
      unloadable_ = true;
    }
  }

  void run_one(const fs::path& file, const Rules& rules, const TestCase& test) {
    TestOutcome outcome{.name = test.name};
    const Time start = steady_time();
    try {
      outcome.failure = run_test(rules, test, options_.workers);
    } catch (const std::runtime_error& error) {
      outcome.failure = {error.what()};
    }
    outcome.seconds = in_seconds(steady_time() - start);
    std::cout << (outcome.failure.empty() ? "ok    " : "FAIL  ")
              << printable(test.position + ": " + test.name) << '\n';
    for (const std::string& line : outcome.failure) std::cout << "        " << line << '\n';
    std::cout.flush();
    record(file, std::move(outcome));
  }

  void record(const fs::path& file, TestOutcome outcome) {
    ++(outcome.failure.empty() ? passed_ : failed_);
    if (outcomes_.empty() || outcomes_.back().file != file.string()) outcomes_.push_back({file.string(), {}});
    outcomes_.back().tests.push_back(std::move(outcome));
  }

  const TestOptions& options_;
  std::vector<TestFileOutcome> outcomes_;
  std::size_t passed_ = 0;
  std::size_t failed_ = 0;
  bool unloadable_ = false;
};

}  // namespace

ExitStatus test_command(const TestOptions& options) { return TestRun(options).run(); }

}  // namespace weir
