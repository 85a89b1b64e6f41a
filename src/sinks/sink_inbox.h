#pragma once

#include <memory>
#include <optional>

#include "sinks/sink_batch.h"

namespace weir {

/// Hands batches from the workers to a sink's thread, so that a worker never waits for that thread's lock.
/// `push` is for one thread at a time, and so is `pop`.
class SinkInbox {
 public:
  SinkInbox();
  ~SinkInbox();

  void push(const QueuedBatch& queued);
  std::optional<QueuedBatch> pop();

  /// Until there has been a `push` or a `wake` since the last wait, or for this long, which may be kNever.
  void wait(Duration longest);
  void wake();

 private:
  struct Channel;
  std::unique_ptr<Channel> channel_;
};

}  // namespace weir
