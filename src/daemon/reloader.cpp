#include "daemon/reloader.h"

#include <boost/asio/post.hpp>
#include <fmt/format.h>

#include "core/unicode.h"
#include "daemon/outputs.h"
#include "daemon/tables.h"
#include "io/wall_clock.h"

namespace weir {

Reloader::Reloader(const Config& config, Apply apply) : config_(config), apply_(std::move(apply)) {}

void Reloader::request(std::function<void(const ReloadOutcome&)> done) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(std::move(done));
  if (waiting_.size() == 1) then([this] { serve(); });
}

void Reloader::then(std::function<void()> step) { boost::asio::post(thread_, std::move(step)); }

void Reloader::serve() {
  std::unique_lock lock(mutex_);
  const auto waiting = std::exchange(waiting_, {});
  lock.unlock();

  ReloadOutcome outcome;
  try {
    outcome = {true, reload()};
  } catch (const LoadError& error) {
    for (const Diagnostic& diagnostic : error.diagnostics()) log_error(trim_space(to_string(diagnostic)));
    log_error("the reload failed, and changed nothing");
    outcome.report = fmt::format("The reload failed, and changed nothing.\n{}\n", trim_space(error.what()));
  } catch (const TablesRefused& error) {
    log_error(fmt::format("the reload failed, and changed nothing: {}", error.what()));
    outcome.report = fmt::format("The reload failed, and changed nothing.\n{}\n", error.what());
  } catch (const std::exception& error) {
    log_error(fmt::format("the reload failed: {}", error.what()));
    outcome.report = fmt::format("The reload failed: {}\n", error.what());
  }
  has_succeeded_ = outcome.succeeded;
  ++reloads_;
  for (const auto& done : waiting) {
    if (done) done(outcome);
  }
}

/// Takes the paths of the rules, and gives a warning if anything else has changed.
std::string Reloader::reread_configuration(Config& config) const {
  if (!std::filesystem::is_regular_file(config.file)) return "";
  Config now;
  read_config(config.file, now);
  config.rule_paths = now.rule_paths;
  std::set<std::string> changed;
  for (const auto& [one, other] : {std::tie(config, now), std::tie(now, config)}) {
    for (const auto& setting : one.settings) {
      if (setting.first != "rules" && !other.settings.contains(setting)) changed.insert(setting.first);
    }
  }
  if (changed.empty()) return "";
  const std::string warning = fmt::format("'{}' changed in {}, which takes effect only after a restart",
                                          fmt::join(changed, "', '"), config.file.string());
  log_warning(warning);
  return warning + "\n";
}

std::string Reloader::reload() {
  Config config = config_;
  std::string report = reread_configuration(config);
  read_tables(config);
  const Rules rules = load_rules(config);
  for (const Diagnostic& warning : config.warnings) {
    log_warning(trim_space(to_string(warning)));
    report += to_string(warning);
  }

  const ReloadChange change = apply_(config, rules);
  if (change.tables > 0) report += fmt::format("tables loaded: {}\n", change.tables);
  if (change.reload) {
    report += describe(*change.reload) + "\n";
  } else {
    log_info("reloaded: the rules are the same");
    report += "reloaded: the rules are the same\n";
  }
  pause_ = std::max(change.pause, change.reload ? change.reload->pause : 0);
  return report;
}

void Reloader::sample(const SampleWriter& writer) const {
  writer.gauge("weir_reload_success", has_succeeded_ ? 1 : 0, "0 if the last reload failed, or else 1.");
  writer.counter("weir_reloads_total", reloads_, "Reloads tried.");
  writer.gauge("weir_reload_pause_seconds", in_seconds(pause_),
               "How long input waited at the last good reload.");
}

}  // namespace weir
