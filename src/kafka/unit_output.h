#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "core/packing.h"
#include "kafka/setup.h"
#include "sinks/firing_alerts.h"

namespace weir {

/// Holds what a unit's engine produces until it is committed. The engine's workers fill it, so all but
/// `bytes` is for when the engine is idle.
class UnitOutput final : public Output {
 public:
  struct Produced {
    std::vector<std::vector<SinkBatch>> batches;  ///< By sink.
    std::vector<Reject> rejects;
    std::vector<std::vector<std::string>> runaways;
    std::optional<Reload> reload;
  };

  /// The sinks must outlive it.
  UnitOutput(const std::vector<UnitSink>& sinks, const Rules& rules);

  void records(Records records) override;
  void reject(const Reject& reject) override;
  void runaway(const std::vector<std::string>& rules) override;
  void reloaded(const Reload& reload) override;

  /// Roughly, of what it holds. 0 only if that is nothing.
  std::size_t bytes() const { return bytes_; }
  const std::optional<Reload>& reload() const { return produced_.reload; }
  Produced take();

  void save_alerts(Packer& out) const;
  void restore_alerts(Unpacker& in);
  /// Notes that all so far is committed.
  void settle_alerts();
  /// The lines that have this instance's alertmanager sinks keep up the committed alerts, or stop doing so.
  std::vector<SinkBatch> hand_over_alerts(MatchNews news) const;

 private:
  void add(std::size_t sink, SinkBatch batch);

  const std::vector<UnitSink>& sinks_;
  std::vector<std::string> rule_names_;
  std::vector<FiringAlerts> firing_;  ///< By sink.
  Produced produced_;
  std::atomic<std::size_t> bytes_{0};
};

}  // namespace weir
