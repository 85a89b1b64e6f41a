#pragma once

#include <array>
#include <deque>
#include <functional>
#include <future>
#include <optional>

#include "daemon/sink_recovery.h"
#include "sinks/reject_file.h"
#include "sinks/sink_queue.h"
#include "weir/engine.h"

namespace weir {

/// One line for people: which rules started afresh, and which are gone.
std::string describe(const Reload& reload);

/// Takes what the engine produces to the sinks, the rejects file and the log.
class Outputs final : public Output {
 public:
  /// What a snapshot holds of the outputs.
  struct Cut {
    Rules rules;
    std::vector<SinkPosition> ends;  ///< By route, as is the next.
    std::vector<FiringAlerts> firing;
  };

  /// Opens them all. `folder` and `store` may be null. With a store, the engine is taken to be replaying.
  /// `on_sink_closed` is called, from any thread, when a sink fails for good.
  Outputs(const Config& config, Rules rules, const StateFolder* folder, StateStore* store,
          std::function<void()> on_sink_closed);

  void records(Records records) override;
  void reject(const Reject& reject) override;
  void runaway(const std::vector<std::string>& rules) override;
  void reloaded(const Reload& reload) override;

  // These are for when the engine is idle, or from within a call by the engine.
  /// What comes next has not come in an earlier run.
  void end_replay();
  /// Tells the alertmanager sinks which alerts are still firing.
  void repeat_alerts();
  Cut cut();

  // These are for a daemon with no store, whose engines are elsewhere. See LocalOutputs.
  void push(std::string_view sink, const std::shared_ptr<const SinkBatch>& batch);
  std::function<bool()> securing();
  SinkContext& context() { return context_; }

  /// After the engine has finished: waits for the sinks, and keeps what they do not take in time. False if
  /// a sink failed or a record may have been lost.
  bool finish();
  /// After `finish`: whether a sink is in a write that may never end, which the destructor would wait for.
  bool is_stuck() const;

  // These are for any thread.
  /// From now on, a full spool holds the engine back.
  void end_recovery() { context_.is_recovering = false; }
  void add_entries(const Cut& cut, std::string& entries) const;
  /// Returns once the sinks no longer need the log from before the cut. Throws std::runtime_error.
  void secure(const Cut& cut);
  std::future<Reload> next_reload();
  void begin_stopping();
  /// As `finish`, with no wait, for a process that is about to end.
  void abandon();
  void reopen();
  void flush_rejects();
  std::uint64_t written() const;
  void sample(const SampleWriter& writer) const;

 private:
  struct Route {
    SinkQueue* sink = nullptr;
    bool follows_matches = false;
    FiringAlerts firing;
    GivenLines given;
  };

  void give(Route& route, SinkBatch batch);
  void give(std::span<Route> routes, SinkBatch batch);

  Rules rules_;
  std::vector<std::string> rule_names_;
  bool is_replaying_;
  std::optional<RejectFile> reject_file_;
  SinkContext context_;
  std::deque<SinkQueue> sinks_;
  std::vector<Route> routes_;  ///< Those that follow matches come first.
  std::mutex reload_mutex_;
  std::optional<std::promise<Reload>> next_reload_;
  std::array<LimitedLog, kRejectReasons> reject_logs_;
  LimitedLog runaway_log_;
  Count runaways_{0};
};

}  // namespace weir
