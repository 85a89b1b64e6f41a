#pragma once

#include <mutex>
#include <optional>
#include <thread>

#include "kafka/group_consumer.h"

namespace weir {

/// Keeps asking the brokers where some partitions end. It has a thread of its own, so that a slow commit does
/// not look like an outage.
class EndWatcher {
 public:
  struct Ends {
    Time asked_at = 0;     ///< By the wall clock.
    Time answered_at = 0;  ///< In steady time.
    /// Since the last that was taken, there was a time in which no ends could be seen.
    bool follows_outage = false;
    PartitionList offsets;
  };

  /// The consumer must outlive it.
  EndWatcher(const GroupConsumer& consumer, PartitionList partitions);

  /// The newest answer, if it has not been taken yet.
  std::optional<Ends> take();

 private:
  void watch(const std::stop_token& stop);
  void ask();

  const GroupConsumer& consumer_;
  PartitionList partitions_;
  Time last_asked_at_ = 0;  ///< Of those that were answered.
  std::mutex mutex_;
  std::optional<Ends> newest_;
  std::jthread thread_;
};

}  // namespace weir
