#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "io/log.h"
#include "sinks/reject_file.h"
#include "sinks/sink.h"
#include "sinks/sink_backlog.h"
#include "sinks/sink_ledger.h"

namespace weir {

/// What all sinks share.
struct SinkContext {
  /// While stopping: how long a sink has for its backlog, or, if that cannot be kept, for its next record.
  Duration patience = 0;
  /// Called from a sink's thread if the sink fails for good.
  std::function<void()> on_closed;
  RejectFile* rejects = nullptr;
  CommitLog* log = nullptr;
  /// During recovery nothing could stop weir, so a full spool must not hold it up.
  std::atomic<bool> is_recovering{false};
  LatencyHistogram latency;
};

/// A sink, its backlog, and the thread that takes one to the other. A write that fails is tried again until
/// it works or weir stops.
class SinkQueue {
 public:
  /// `mark` is where an earlier run would have written the first line of the spool.
  SinkQueue(std::string name, std::unique_ptr<Sink> sink, Spool spool, FileMark mark, SinkContext& context);
  /// Waits for the sink's thread: see `is_stuck`.
  ~SinkQueue();

  const std::string& name() const { return name_; }

  /// After all that has been pushed.
  SinkPosition end() const { return end_; }
  /// Blocks while the spool is full or cannot be written. For one thread at a time.
  void push(const std::shared_ptr<const SinkBatch>& batch, CommitLog::Place logged_at);
  /// Between pushes: gives `end`, as a position for `secure`.
  SinkPosition cut();
  /// Returns once all before that position is delivered for good or in a synced spool, and the log is told.
  /// For one thread at a time. Throws std::runtime_error.
  void secure(SinkPosition end);
  /// As `secure`, where there is no log, and so the spool may not outlive the process. False if it is not so
  /// yet.
  bool try_secure(SinkPosition end);
  /// After the last `push`, at the steady time `since`: waits for the sink within its patience, and then
  /// closes. False if the sink failed or a record may have been lost.
  bool finish(Time since);
  /// After `finish`: whether the sink's thread is in a write that may never end.
  bool is_stuck() const { return thread_.joinable(); }

  // These are for any thread.
  /// The input is ending, so a full spool no longer holds it back.
  void begin_stopping();
  /// Writes no more, keeps the backlog if it can, and logs what is kept and what is lost.
  void close();
  /// For a process that is about to end: logs what is kept. Without a log, it is as `close`.
  void abandon();
  void reopen();
  std::uint64_t written() const { return written_; }
  void sample(const SampleWriter& writer) const;

 private:
  using Lock = std::unique_lock<std::mutex>;
  class Unlocked;

  bool try_add(const QueuedBatch& queued);
  void store(SinkPosition end);
  void settle(Lock& lock);
  bool await_note() const;
  void report_end(std::uint64_t kept);
  void run();
  Time next_settling();
  bool await_work(Lock& lock);
  void work(Lock& lock);
  void deliver(Lock& lock);
  void reopen_sink(Lock& lock);
  void back_off(const std::runtime_error& error);
  void note_backlog();
  void halt();

  std::string name_;
  std::unique_ptr<Sink> sink_;
  SinkContext& context_;
  SinkLedger ledger_;
  std::atomic<SinkPosition> end_;

  Count written_{0};
  Count refused_{0};
  Count lost_{0};
  Count errors_{0};
  Count records_beyond_memory_{0};
  Count spool_bytes_{0};
  SinkInbox inbox_;

  std::mutex mutex_;  ///< Guards all below. It is not held while the sink is called.
  std::condition_variable progress_;
  SinkBacklog backlog_;
  std::uint64_t records_in_push_ = 0;
  bool reopen_asked_ = false;
  bool stopping_ = false;
  bool halted_ = false;  ///< The sink is offered no more.
  bool closed_ = false;  ///< The backlog has been kept or lost.
  bool in_sink_ = false;
  bool failed_ = false;
  bool has_gap_ = false;  ///< A batch is only in the log, so no snapshot may replace that.
  Duration backoff_ = 0;
  Time retry_at_ = 0;       ///< In steady time, as are the next two.
  Time busy_until_ = 0;     ///< What the sink asked for, which nothing shortens.
  Time last_progress_ = 0;  ///< Only while stopping.
  LimitedLog error_log_;
  LimitedLog refusal_log_;
  LimitedLog spool_log_;

  SinkOffer offer_;  ///< The sink's thread owns it.
  std::thread thread_;
};

}  // namespace weir
