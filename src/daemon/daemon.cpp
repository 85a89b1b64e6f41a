#include "daemon/daemon.h"

#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <fmt/core.h>

#include <csignal>
#include <cstdlib>

#include "daemon/memory_watch.h"
#include "daemon/recovery.h"
#include "daemon/reloader.h"
#include "daemon/saver.h"
#include "io/wall_clock.h"
#include "metrics/metrics.h"

namespace weir {
namespace {

namespace asio = boost::asio;

constexpr std::chrono::milliseconds kChoreInterval{250};

EngineOptions options_for_daemon(EngineOptions options, StateStore* store) {
  options.keeps_state = true;  // A reload needs it, even with no state folder.
  options.log = store != nullptr ? &store->log() : nullptr;
  return options;
}

/// The main thread is the control thread. It answers signals and scrapes, and never waits for the others,
/// so weir can be watched and stopped however stuck a sink is.
class Daemon {
 public:
  Daemon(const Config& config, const Rules& rules)
      : memory_limit_(config.engine.memory_bytes),
        folder_(config.state.empty() ? nullptr : std::make_unique<StateFolder>(config.state)),
        store_(folder_ ? std::make_unique<StateStore>(StateFolder::store_in(config.state),
                                                      std::bind_front(&Daemon::give_up, this))
                       : nullptr),
        first_rules_(rules_to_recover(store_.get(), rules)),
        outputs_(config, *first_rules_, folder_.get(), store_.get(),
                 [this] { asio::post(control_, [this] { stop("a sink is closed"); }); }),
        engine_(*std::exchange(first_rules_, std::nullopt), options_for_daemon(config.engine, store_.get()),
                outputs_),
        tables_(engine_, store_.get()) {
    has_outputs_ = true;
    if (store_) open_state(config, rules);
    Config with_tables = config;
    read_tables(with_tables);
    tables_.load(with_tables, tables_.changes(with_tables, rules));
    inputs_.emplace(config.sources, engine_, store_.get());
    reloader_.emplace(
        config, rules,
        Reloader::Parts{engine_, *inputs_, outputs_, tables_, store_ ? &store_->log() : nullptr});
    if (config.metrics) {
      monitor_ = serve_monitoring(control_, *config.metrics,
                                  {.sample = [this](const SampleWriter& writer) { sample(writer); },
                                   .is_ready = [this] { return !stopping_; },
                                   .reload = std::bind_front(&Reloader::request, &*reloader_)});
    }
    outputs_.end_recovery();
    if (!store_) return;
    store_->end_recovery();
    store_->log().wait_for_room(true);
  }

  ~Daemon() { has_outputs_ = false; }

  bool run() {
    await_signal();
    schedule_chores();
    bool complete = false;
    const std::jthread watcher([this](const std::stop_token& token) { watch_engine(token); });
    std::thread input_thread([&] {
      complete = process_input();
      control_.stop();
    });
    try {
      control_.run();
    } catch (const std::exception& error) {
      give_up(error.what());
    }
    input_thread.join();
    memory_watch_.look(statistics());
    log_info(fmt::format("stopped after writing {} records", outputs_.written()));
    if (outputs_.is_stuck()) std::_Exit(complete ? EXIT_SUCCESS : EXIT_FAILURE);
    return complete;
  }

 private:
  void open_state(const Config& config, const Rules& rules) {
    replayed_ = ReplayedCounts(recover(*store_, engine_, outputs_, rules));
    saver_.emplace(*store_, engine_, outputs_, config.log_bytes, [this](std::string& entries) {
      tables_.add_entries(entries);
      if (inputs_) inputs_->add_entries(entries);
    });
    if (store_->is_new()) saver_->save();
  }

  /// On the input thread.
  bool process_input() {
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

  void await_signal() {
    signals_.async_wait([this](const boost::system::error_code&, int number) {
      if (number == SIGHUP) {
        log_info("SIGHUP: reopening files and reloading");
        if (!stopping_) reloader_->request({});
        outputs_.reopen();
      } else if (std::exchange(asked_to_stop_, true)) {
        give_up("a second signal");
      } else {
        stop(number == SIGTERM ? "SIGTERM" : "SIGINT");
      }
      await_signal();
    });
  }

  void stop(std::string_view cause) {
    if (std::exchange(stopping_, true)) return;
    log_info(fmt::format("stopping: {}", cause));
    outputs_.begin_stopping();
    if (store_) store_->log().wait_for_room(false);
    reloader_->then([this] { inputs_->stop(); });
  }

  /// Ends the process without waiting for threads that may be stuck in a write.
  [[noreturn]] void give_up(std::string_view cause) {
    log_error(fmt::format("stopped before all was done: {}", cause));
    if (has_outputs_) outputs_.abandon();
    std::_Exit(EXIT_FAILURE);
  }

  void schedule_chores() {
    chore_timer_.expires_after(kChoreInterval);
    chore_timer_.async_wait([this](const boost::system::error_code&) {
      outputs_.flush_rejects();
      memory_watch_.look(statistics());
      schedule_chores();
    });
  }

  Statistics statistics() { return replayed_.subtract_from(engine_.statistics()); }

  void sample(const SampleWriter& writer) {
    sample_engine(statistics(), inputs_->names(), wall_time(), writer);
    writer.gauge("weir_memory_limit_bytes", memory_limit_, "What the rules may hold.");
    inputs_->sample(writer);
    reloader_->sample(writer);
    if (store_) store_->sample(writer);
    if (saver_) saver_->sample(writer);
    outputs_.sample(writer);
    sample_process(writer);
  }

  asio::io_context control_{1};
  asio::signal_set signals_{control_, SIGTERM, SIGINT, SIGHUP};
  asio::steady_timer chore_timer_{control_};
  bool asked_to_stop_ = false;
  bool stopping_ = false;

  std::size_t memory_limit_;
  MemoryWatch memory_watch_;
  ReplayedCounts replayed_;
  std::atomic<bool> has_outputs_{false};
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
