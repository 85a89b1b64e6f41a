#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>

#include "daemon/memory_watch.h"
#include "daemon/outputs.h"
#include "daemon/reloader.h"

namespace weir {

/// What every kind of daemon does on the main thread, which is the control thread. It answers signals and
/// scrapes, and never waits for the others, so weir can be watched and stopped however stuck a sink is.
class Supervisor {
 public:
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;

  /// As `run_daemon`.
  bool run();

 protected:
  explicit Supervisor(const Config& config);
  virtual ~Supervisor() = default;

  /// On a thread of its own, until all is done after `stop_input`. False if something was lost.
  virtual bool process_input() = 0;
  virtual void stop_input() = 0;
  virtual bool is_ready() const { return true; }
  virtual Statistics statistics() = 0;
  /// Adds the metrics that only this kind has.
  virtual void sample(const SampleWriter& writer) = 0;
  virtual std::uint64_t written() const { return supervised_outputs_.load()->written(); }

  boost::asio::io_context& control() { return control_; }
  /// For Outputs to call.
  std::function<void()> on_sink_closed();
  /// They must stay until this is called with null.
  void supervise(Outputs* outputs) { supervised_outputs_ = outputs; }
  /// Before `run`. Gives null if the configuration has no `metrics`.
  std::unique_ptr<HttpServer> serve(Reloader& reloader);
  /// Ends the process without waiting for threads that may be stuck in a write. For any thread.
  [[noreturn]] void give_up(std::string_view cause);

 private:
  void await_signal();
  void stop(std::string_view cause);
  void schedule_chores();
  void sample_all(const SampleWriter& writer);

  const Config& config_;
  boost::asio::io_context control_{1};
  boost::asio::signal_set signals_;
  boost::asio::steady_timer chore_timer_{control_};
  std::optional<Time> asked_to_stop_at_;  ///< In steady time.
  bool stopping_ = false;
  MemoryWatch memory_watch_;
  std::atomic<Outputs*> supervised_outputs_{nullptr};
  Reloader* served_reloader_ = nullptr;
};

inline constexpr std::chrono::milliseconds kChoreInterval{250};

}  // namespace weir
