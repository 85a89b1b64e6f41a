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
  CommitLog::Place logged_at() const { return logged_at_; }
  void clear() { batches_.clear(); }

 private:
  friend class SinkBacklog;

  std::vector<std::shared_ptr<const SinkBatch>> batches_;
  std::size_t start_ = 0;
  CommitLog::Place logged_at_ = 0;
  std::string joined_;
};

/// What a sink has yet to take: the oldest in memory, and the rest in a spool. For one thread at a time,
/// but where noted.
class SinkBacklog {
 public:
  SinkBacklog(Spool spool, SinkInbox& inbox, LatencyHistogram& latency);

  Spool& spool() { return spool_; }
  /// The start of the first line that has not been removed whole.
  SinkPosition delivered() const { return delivered_; }
  bool empty();
  /// For any thread.
  std::uint64_t records_in_memory() const { return memory_records_; }
  std::uint64_t records() const { return memory_records_ + spool_.records(); }

  /// False if the batch belongs in the spool. The thread that adds may call it while another uses the rest.
  bool add_to_memory(const QueuedBatch& queued);
  /// False if there is no room. Throws std::runtime_error if the spool cannot be written.
  bool add(const QueuedBatch& queued, bool may_overfill);
  /// After `empty` gave false. Throws as Spool::take.
  void offer(std::size_t records_wanted, SinkOffer& offer);
  /// Removes the start of what was offered, and gives the number of records that it ends.
  std::uint64_t remove(std::size_t bytes);
  /// Has the next offer start with a whole line.
  void restart_line();
  /// At the end: memory takes no more.
  void close() { memory_is_shut_ = true; }
  /// What is before this position and only in memory, from the start of a line.
  std::vector<QueuedBatch> unstored(SinkPosition end);
  /// The spool has written a copy of what `unstored` gave.
  void note_stored(const Spool::Segment& copy);

 private:
  void count_in(const SinkBatch& batch);
  void collect_inbox();

  std::deque<QueuedBatch> memory_;
  SinkInbox& inbox_;                  ///< The newest of what is in memory.
  std::atomic<bool> memory_is_shut_;  ///< As it is while the spool has something, which must go first.
  Count memory_bytes_{0};
  Count memory_records_{0};
  std::size_t removed_bytes_ = 0;  ///< Of the first batch, as is the next.
  std::uint64_t removed_records_ = 0;
  SinkPosition delivered_;
  SinkPosition stored_ = 0;  ///< What memory has before it, the spool has too.
  Spool spool_;
  LatencyHistogram& latency_;
};

}  // namespace weir
