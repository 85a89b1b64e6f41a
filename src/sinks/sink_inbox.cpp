#include "sinks/sink_inbox.h"

#include <blockingconcurrentqueue.h>

namespace weir {

struct SinkInbox::Channel {
  moodycamel::ConcurrentQueue<QueuedBatch> queue;
  moodycamel::ProducerToken producer{queue};    ///< One for all workers, which keeps the records in order.
  moodycamel::LightweightSemaphore news{0, 0};  ///< With no spins, which would take a core from a worker.
};

SinkInbox::SinkInbox() : channel_(std::make_unique<Channel>()) {}
SinkInbox::~SinkInbox() = default;

void SinkInbox::push(const QueuedBatch& queued) {
  if (!channel_->queue.enqueue(channel_->producer, queued)) throw std::bad_alloc();
  wake();
}

std::optional<QueuedBatch> SinkInbox::pop() {
  QueuedBatch queued;
  if (!channel_->queue.try_dequeue_from_producer(channel_->producer, queued)) return std::nullopt;
  return queued;
}

void SinkInbox::wait(Duration longest) {
  const std::int64_t microseconds = longest == kNever ? -1 : longest / 1000 + 1;
  channel_->news.waitMany(std::numeric_limits<int>::max(), microseconds);
}

void SinkInbox::wake() { channel_->news.signal(); }

}  // namespace weir
