#pragma once

#include <array>
#include <deque>
#include <functional>
#include <optional>

#include "daemon/config.h"
#include "sinks/reject_file.h"
#include "sinks/sink_queue.h"
#include "weir/output.h"

namespace weir {

/// Takes what the engine produces to the sinks, the rejects file and the log.
class Outputs final : public Output {
 public:
  /// Opens them all. `on_sink_closed` is called, from any thread, when a sink fails for good.
  Outputs(const Config& config, const std::function<void()>& on_sink_closed);

  void records(Records records) override;
  void reject(const Reject& reject) override;
  void runaway(const std::vector<std::string>& rules) override;

  /// After the engine has finished: waits until all is written. False if a record may have been lost.
  bool finish();

  // These are for any thread.
  void reopen();
  void flush_rejects();
  std::uint64_t written() const;
  std::uint64_t backlog() const;
  /// Logs how many records each sink has not written.
  void log_unwritten() const;
  void sample(const SampleWriter& writer) const;

 private:
  LatencyHistogram latency_;
  std::deque<SinkQueue> sinks_;
  std::optional<RejectFile> reject_file_;
  std::array<LimitedLog, kRejectReasons> reject_logs_;
  LimitedLog runaway_log_;
  Count runaways_{0};
};

}  // namespace weir
