#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "io/log.h"
#include "sinks/latency_histogram.h"
#include "sinks/sink.h"

namespace weir {

struct SinkBatch {
  std::string lines;
  std::uint64_t records = 0;
  Time read_at = 0;
};

/// A bounded queue in front of a sink, and the thread that empties it. A write that fails is tried again
/// until it works, so the queue fills and holds the engine back.
class SinkQueue {
 public:
  static constexpr std::size_t kCreditBytes = std::size_t{16} << 20;

  /// `on_closed` is called from the sink's thread if the sink fails for good. From then on records are
  /// counted as lost.
  SinkQueue(std::string name, std::unique_ptr<Sink> sink, LatencyHistogram& latency,
            std::function<void()> on_closed);
  ~SinkQueue();

  const std::string& name() const { return name_; }

  /// Blocks while the queue is full. For one thread at a time.
  void push(std::shared_ptr<const SinkBatch> batch);
  /// After the last `push`: waits until all is written. False if a record may have been lost.
  bool finish();

  // These are for any thread.
  void reopen();
  std::uint64_t written() const { return written_; }
  /// Records pushed and not written.
  std::uint64_t backlog() const;
  void sample(const SampleWriter& writer) const;

 private:
  struct Channel;

  void run();
  void deliver(const SinkBatch& batch);
  bool reopen_if_asked();
  void give_credit(std::size_t bytes);

  std::string name_;
  std::unique_ptr<Sink> sink_;
  LatencyHistogram& latency_;
  std::function<void()> on_closed_;
  std::unique_ptr<Channel> channel_;

  std::atomic<std::size_t> queued_bytes_{0};
  std::mutex credit_mutex_;  ///< Taken only when the queue is full.
  std::condition_variable credit_;
  std::atomic<bool> reopen_asked_{false};
  std::atomic<bool> finishing_{false};
  Count pushed_{0};
  Count written_{0};
  Count errors_{0};

  // The sink's thread owns these.
  bool failed_ = false;
  LimitedLog error_log_;
  std::thread thread_;
};

}  // namespace weir
