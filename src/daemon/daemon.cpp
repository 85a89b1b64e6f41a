#include "daemon/daemon.h"

#include <fmt/core.h>

#include <csignal>

#include "daemon/inputs.h"
#include "daemon/kafka_daemon.h"
#include "daemon/recovery.h"
#include "daemon/saver.h"
#include "daemon/supervisor.h"
#include "daemon/tables.h"
#include "io/wall_clock.h"
#include "kafka/key_check.h"

namespace weir {
namespace {

EngineOptions options_for_daemon(EngineOptions options, StateStore* store) {
  options.keeps_state = true;        // A reload needs it, even with no state folder.
  options.pause_lifts_limit = true;  // Tables::require_room comes before each load.
  options.log = store != nullptr ? &store->log() : nullptr;
  return options;
}

/// One engine, with its state in the state folder.
class Daemon final : public Supervisor {
 public:
  Daemon(const Config& config, const Rules& rules)
      : Supervisor(config),
        rules_(rules),
        folder_(config.state.empty() ? nullptr : std::make_unique<StateFolder>(config.state)),
        store_(folder_ ? std::make_unique<StateStore>(StateFolder::store_in(config.state),
                                                      std::bind_front(&Daemon::give_up, this))
                       : nullptr),
        first_rules_(rules_to_recover(store_.get(), rules)),
        outputs_(config, *first_rules_, folder_.get(), store_.get(), on_sink_closed()),
        engine_(*std::exchange(first_rules_, std::nullopt), options_for_daemon(config.engine, store_.get()),
                outputs_),
        tables_(engine_, store_.get()) {
    supervise(&outputs_);
    Config with_tables = config;
    read_tables(with_tables);
    const TableDigests tables = tables_.changes(with_tables, rules);
    if (store_) open_state(config);
    load_at_start(with_tables, rules, tables);
    inputs_.emplace(config.sources, engine_, store_.get());
    monitor_ = serve(reloader_.emplace(config, std::bind_front(&Daemon::change_rules, this)));
    outputs_.end_recovery();
    if (!store_) return;
    store_->end_recovery();
    store_->log().wait_for_room(true);
  }

  ~Daemon() override { supervise(nullptr); }

 private:
  void open_state(const Config& config) {
    replayed_ = ReplayedCounts(recover(*store_, engine_, outputs_));
    saver_.emplace(*store_, engine_, outputs_, config.log_bytes, [this](LateEntries& entries) {
      tables_.add_entries(entries);
      if (inputs_) inputs_->add_entries(entries);
    });
    if (store_->is_new()) saver_->save();
  }

  void load_at_start(const Config& config, const Rules& rules, const TableDigests& tables) {
    const auto require_room = [&] { tables_.require_room(config, rules, tables); };
    if (!store_ || store_->is_new()) return tables_.load(config, tables, require_room);
    // What fell due while weir was stopped must not pass while state rules are paused.
    if (!tables.empty()) engine_.tick(wall_time());
    tables_.load(config, tables, [&] {
      engine_.reload(rules);
      require_room();  // Only now, so that removing a rule makes room.
    });
    engine_.flush();
    outputs_.repeat_alerts();
  }

  bool process_input() override {
    const std::jthread watcher([this](const std::stop_token& token) { watch_engine(token); });
    try {
      inputs_->run([this] {
        if (saver_) saver_->look();
      });
      engine_.finish();
      if (saver_) saver_->await();
    } catch (const std::exception& error) {
      // The workers may still be producing, so the sinks cannot be finished.
      give_up(error.what());
    }
    const bool is_complete = outputs_.finish();
    try {
      if (saver_) saver_->save();
      return is_complete;
    } catch (const std::exception& error) {
      log_error(fmt::format("the last snapshot failed, so the next start replays the log: {}", error.what()));
      return false;
    }
  }

  /// An engine that has failed discards its input, and says so only to a `flush`, which may block.
  void watch_engine(const std::stop_token& token) {
    std::mutex mutex;
    std::condition_variable_any never;
    try {
      for (std::unique_lock lock(mutex); !token.stop_requested();) {
        engine_.flush();
        never.wait_for(lock, token, kChoreInterval, [] { return false; });
      }
    } catch (const std::exception& error) {
      give_up(error.what());
    }
  }

  void stop_input() override {
    if (store_) store_->log().wait_for_room(false);
    reloader_->then([this] { inputs_->stop(); });
  }

  ReloadChange change_rules(const Config& config, const Rules& rules) {
    const TableDigests tables = tables_.changes(config, rules);
    tables_.require_room(config, rules, tables);
    std::future<Reload> reloaded;
    if (rules.source() != rules_.source()) reloaded = outputs_.next_reload();
    ReloadChange change{.tables = tables.size()};
    const auto reload = [&] {
      engine_.reload(rules);
      rules_ = rules;
    };
    if (tables.empty()) {
      reload();
    } else {
      // No event may meet the new rules with an old table, or with half of a new one.
      inputs_->interrupt([&] {
        const Time start = steady_time();
        tables_.load(config, tables, reload);
        change.pause = steady_time() - start;
      });
    }
    if (reloaded.valid()) change.reload = reloaded.get();
    if (store_) store_->log().await(store_->log().end(), kNever);
    return change;
  }

  Statistics statistics() override { return replayed_.subtract_from(engine_.statistics()); }

  void sample(const SampleWriter& writer) override {
    inputs_->sample(writer);
    if (store_) store_->sample(writer);
    if (saver_) saver_->sample(writer);
  }

  Rules rules_;  ///< Those in force, for the reloader's thread.
  ReplayedCounts replayed_;
  std::unique_ptr<StateFolder> folder_;  ///< Null with `state: none`, as are the store and the saver.
  std::unique_ptr<StateStore> store_;
  std::optional<Rules> first_rules_;
  Outputs outputs_;
  Engine engine_;
  Tables tables_;
  std::optional<Inputs> inputs_;
  std::optional<Saver> saver_;
  std::optional<Reloader> reloader_;
  std::unique_ptr<HttpServer> monitor_;
};

}  // namespace

bool run_daemon(const Config& config, const Rules& rules) {
  // A write that fails should give an error to report, not end the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  if (reads_kafka(config.sources)) return run_kafka_daemon(config, rules);
  std::optional<Daemon> daemon;
  try {
    daemon.emplace(config, rules);
  } catch (const BadState& error) {
    throw unusable_state(error, StateFolder::store_in(config.state));
  } catch (const LoadError& error) {  // The present rules have been compiled, so these are saved ones.
    throw unusable_state(error, StateFolder::store_in(config.state));
  }
  log_info(fmt::format("ready (rules: {}, workers: {})", rules.names().size(), config.engine.workers));
  return daemon->run();
}

}  // namespace weir
