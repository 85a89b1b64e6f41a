#include "sinks/sink_inbox.h"

#include <blockingconcurrentqueue.h>

namespace weir {

struct SinkInbox::Channel {
  moodycamel::ConcurrentQueue<std::shared_ptr<const SinkBatch>> queue;
  moodycamel::ProducerToken producer{queue};    ///< One for all workers, which keeps the records in order.
  moodycamel::LightweightSemaphore news{0, 0};  ///< With no spins, which would take a core from a worker.
};

SinkInbox::SinkInbox() : channel_(std::make_unique<Channel>()) {}
SinkInbox::~SinkInbox() = default;

void SinkInbox::push(const std::shared_ptr<const SinkBatch>& batch) {
  if (!channel_->queue.enqueue(channel_->producer, batch)) throw std::bad_alloc();
  wake();
}

std::shared_ptr<const SinkBatch> SinkInbox::pop() {
  std::shared_ptr<const SinkBatch> batch;
  channel_->queue.try_dequeue_from_producer(channel_->producer, batch);
  return batch;
}

void SinkInbox::wait(Duration longest) {
  const std::int64_t microseconds = longest == kNever ? -1 : longest / 1000 + 1;
  channel_->news.waitMany(std::numeric_limits<int>::max(), microseconds);
}

void SinkInbox::wake() { channel_->news.signal(); }

}  // namespace weir
