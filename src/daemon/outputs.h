#pragma once

#include <array>
#include <deque>
#include <functional>
#include <optional>

#include "daemon/config.h"
#include "sinks/reject_file.h"
#include "sinks/sink_queue.h"
#include "sinks/state_folder.h"
#include "weir/output.h"

namespace weir {

/// Takes what the engine produces to the sinks, the rejects file and the log.
class Outputs final : public Output {
 public:
  /// Opens them all. `on_sink_closed` is called, from any thread, when a sink fails for good.
  Outputs(const Config& config, const Rules& rules, std::function<void()> on_sink_closed);

  void records(Records records) override;
  void reject(const Reject& reject) override;
  void runaway(const std::vector<std::string>& rules) override;

  /// After the engine has finished: waits for the sinks, and keeps what they do not take in time. False if
  /// a sink failed or a record may have been lost.
  bool finish();
  /// After `finish`: whether a sink is in a write that may never end, which the destructor would wait for.
  bool is_stuck() const;

  // These are for any thread.
  void begin_stopping();
  /// As `finish`, with no wait.
  void close();
  void reopen();
  void flush_rejects();
  std::uint64_t written() const;
  void sample(const SampleWriter& writer) const;

 private:
  struct Route {
    SinkQueue* sink = nullptr;
    bool follows_matches = false;
    std::vector<bool> fires_here;  ///< By rule.
  };

  SinkBatch alerts_for(const Route& route, const Records& records) const;

  std::vector<std::string> rule_names_;
  std::optional<StateFolder> state_;
  std::optional<RejectFile> reject_file_;
  SinkContext context_;
  std::deque<SinkQueue> sinks_;
  std::vector<Route> routes_;  ///< Those that follow matches come first.
  std::array<LimitedLog, kRejectReasons> reject_logs_;
  LimitedLog runaway_log_;
  Count runaways_{0};
};

}  // namespace weir
