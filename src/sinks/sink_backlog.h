#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "sinks/latency_histogram.h"
#include "sinks/sink_inbox.h"
#include "sinks/spool.h"

namespace weir {

/// The start of a backlog, which stays valid while the backlog changes.
class SinkOffer {
 public:
  std::string_view lines();
  void clear() { batches_.clear(); }

 private:
  friend class SinkBacklog;

  std::vector<std::shared_ptr<const SinkBatch>> batches_;
  std::size_t start_ = 0;
  std::string joined_;
};

/// What a sink has yet to take: the oldest in memory, and the rest in a spool. For one thread at a time,
/// but where noted.
class SinkBacklog {
 public:
  SinkBacklog(Spool spool, SinkInbox& inbox, LatencyHistogram& latency);

  const Spool& spool() const { return spool_; }
  bool empty();
  /// For any thread.
  std::uint64_t records_in_memory() const { return memory_records_; }
  std::uint64_t records() const { return memory_records_ + spool_.records(); }

  /// False if the batch belongs in the spool. The thread that adds may call it while another uses the rest.
  bool add_to_memory(const std::shared_ptr<const SinkBatch>& batch);
  /// False if there is no room. Throws std::runtime_error if the spool cannot be written.
  bool add(const std::shared_ptr<const SinkBatch>& batch, bool may_overfill);
  /// After `empty` gave false. Throws as Spool::take.
  void offer(std::size_t records_wanted, SinkOffer& offer);
  /// Removes the start of what was offered, and gives the number of records that it ends.
  std::uint64_t remove(std::size_t bytes);
  /// Has the next offer start with a whole line.
  void restart_line();
  /// At the end: memory takes no more.
  void close() { memory_is_shut_ = true; }
  /// After `close`: moves what is in memory to a spool that outlives the process, and gives the number of
  /// records. Throws std::runtime_error.
  std::uint64_t keep();

 private:
  void count_in(const SinkBatch& batch);
  void collect_inbox();

  std::deque<std::shared_ptr<const SinkBatch>> memory_;
  SinkInbox& inbox_;                  ///< The newest of what is in memory.
  std::atomic<bool> memory_is_shut_;  ///< As it is while the spool has something, which must go first.
  Count memory_bytes_{0};
  Count memory_records_{0};
  std::size_t removed_bytes_ = 0;  ///< Of the first batch, as is the next.
  std::uint64_t removed_records_ = 0;
  std::size_t batches_from_spool_ = 0;  ///< They are the first in memory.
  Spool spool_;
  LatencyHistogram& latency_;
};

}  // namespace weir
