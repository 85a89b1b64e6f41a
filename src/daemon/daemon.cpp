#include "daemon/daemon.h"

#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <fmt/core.h>

#include <csignal>
#include <cstdlib>

#include "daemon/inputs.h"
#include "daemon/memory_watch.h"
#include "daemon/monitor.h"
#include "daemon/outputs.h"
#include "metrics/metrics.h"

namespace weir {
namespace {

namespace asio = boost::asio;

constexpr std::chrono::milliseconds kChoreInterval{250};

/// The main thread is the control thread. It answers signals and scrapes, and never waits for the others,
/// so weir can be watched and stopped however stuck a sink is.
class Daemon {
 public:
  Daemon(const Config& config, const Rules& rules)
      : rule_names_(rules.names()),
        memory_limit_(config.engine.memory_bytes),
        outputs_(config, rules, [this] { asio::post(control_, [this] { stop("a sink is closed"); }); }),
        engine_(rules, config.engine, outputs_),
        inputs_(config.sources, engine_) {
    if (!config.metrics) return;
    monitor_ = serve_monitoring(control_, *config.metrics,
                                {.sample = [this](const SampleWriter& writer) { sample(writer); },
                                 .is_ready = [this] { return !stopping_; }});
  }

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
    memory_watch_.look(engine_.statistics());
    log_info(fmt::format("stopped after writing {} records", outputs_.written()));
    if (outputs_.is_stuck()) std::_Exit(complete ? EXIT_SUCCESS : EXIT_FAILURE);
    return complete;
  }

 private:
  /// On the input thread.
  bool process_input() {
    try {
      inputs_.run();
      engine_.finish();
    } catch (const std::exception& error) {
      // The workers may still be producing, so the sinks cannot be finished.
      give_up(error.what());
    }
    return outputs_.finish();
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
        log_info("SIGHUP: reopening files; to change the rules or the configuration, restart weir");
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
    inputs_.stop();
  }

  /// Ends the process without waiting for threads that may be stuck in a write.
  [[noreturn]] void give_up(std::string_view cause) {
    log_error(fmt::format("stopped before all was done: {}", cause));
    outputs_.close();
    std::_Exit(EXIT_FAILURE);
  }

  void schedule_chores() {
    chore_timer_.expires_after(kChoreInterval);
    chore_timer_.async_wait([this](const boost::system::error_code&) {
      outputs_.flush_rejects();
      memory_watch_.look(engine_.statistics());
      schedule_chores();
    });
  }

  void sample(const SampleWriter& writer) const {
    sample_engine(engine_.statistics(), rule_names_, inputs_.names(), wall_time(), writer);
    writer.gauge("weir_memory_limit_bytes", memory_limit_, "What the rules may hold.");
    inputs_.sample(writer);
    outputs_.sample(writer);
    sample_process(writer);
  }

  asio::io_context control_{1};
  asio::signal_set signals_{control_, SIGTERM, SIGINT, SIGHUP};
  asio::steady_timer chore_timer_{control_};
  bool asked_to_stop_ = false;
  bool stopping_ = false;

  std::vector<std::string> rule_names_;
  std::size_t memory_limit_;
  MemoryWatch memory_watch_{rule_names_};
  Outputs outputs_;
  Engine engine_;
  Inputs inputs_;
  std::unique_ptr<HttpServer> monitor_;
};

}  // namespace

bool run_daemon(const Config& config, const Rules& rules) {
  // A write that fails should give an error to report, not end the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  Daemon daemon(config, rules);
  if (!config.state.empty()) {
    log_warning(
        "this version does not save the state of rules: a restart forgets windows, waits and entities");
  }
  log_info(fmt::format("ready (rules: {}, workers: {})", rules.names().size(), config.engine.workers));
  return daemon.run();
}

}  // namespace weir
