#pragma once

#include <future>
#include <memory>

#include "io/samples.h"
#include "kafka/setup.h"

namespace weir {

/// One member of a Kafka group, which runs the units that it is given. All members but `run` are for any
/// thread, and none of those waits for Kafka.
class KafkaInstance {
 public:
  /// `outputs` must outlive it. Throws std::runtime_error if the settings cannot be used.
  KafkaInstance(KafkaSetup setup, UnitRules rules, LocalOutputs& outputs);
  ~KafkaInstance();

  /// Returns after `stop`, once it has committed and left the group. It outlasts Kafka's failures, and throws
  /// std::runtime_error for those that waiting will not mend.
  void run();
  void stop();

  /// Gives what changed, once all its units have the new rules and tables. If they cannot take them,
  /// it gives std::runtime_error, and they go back to their checkpoints with the old ones.
  std::future<ReloadChange> reload(UnitRules rules);

  /// Whether it has restored its units, and hears from the brokers.
  bool is_ready() const;
  /// Of all the units that it has had, as of a moment ago.
  Statistics statistics() const;
  void sample(const SampleWriter& writer) const;

 private:
  class Member;
  std::unique_ptr<Member> member_;
};

}  // namespace weir
