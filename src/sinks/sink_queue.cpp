#include "sinks/sink_queue.h"

#include <blockingconcurrentqueue.h>
#include <fmt/core.h>

namespace weir {
namespace {

constexpr std::chrono::milliseconds kWriteRetry{100};

std::size_t cost_of(const SinkBatch& batch) { return batch.lines.capacity() + 2 * sizeof batch; }

}  // namespace

struct SleepingTraits : moodycamel::ConcurrentQueueDefaultTraits {
  static constexpr int MAX_SEMA_SPINS = 0;  // A spinning sink would take its core from a worker.
};

/// A null batch only wakes the sink's thread.
struct SinkQueue::Channel {
  moodycamel::BlockingConcurrentQueue<std::shared_ptr<const SinkBatch>, SleepingTraits> queue;
  moodycamel::ProducerToken producer{queue};  ///< One for all workers, which keeps the records in order.
  moodycamel::ConsumerToken consumer{queue};
};

SinkQueue::SinkQueue(std::string name, std::unique_ptr<Sink> sink, LatencyHistogram& latency,
                     std::function<void()> on_closed)
    : name_(std::move(name)),
      sink_(std::move(sink)),
      latency_(latency),
      on_closed_(std::move(on_closed)),
      channel_(std::make_unique<Channel>()),
      thread_([this] { run(); }) {}

SinkQueue::~SinkQueue() { finish(); }

void SinkQueue::push(std::shared_ptr<const SinkBatch> batch) {
  pushed_ += batch->records;
  if (queued_bytes_ >= kCreditBytes) {
    std::unique_lock lock(credit_mutex_);
    credit_.wait(lock, [this] { return queued_bytes_ < kCreditBytes; });
  }
  queued_bytes_ += cost_of(*batch);
  if (!channel_->queue.enqueue(channel_->producer, std::move(batch))) throw std::bad_alloc();
}

void SinkQueue::give_credit(std::size_t bytes) {
  if (queued_bytes_.fetch_sub(bytes) < kCreditBytes) return;
  const std::scoped_lock lock(credit_mutex_);
  credit_.notify_one();
}

bool SinkQueue::finish() {
  if (thread_.joinable()) {
    finishing_ = true;
    channel_->queue.enqueue(nullptr);
    thread_.join();
  }
  return !failed_;
}

void SinkQueue::reopen() {
  if (!reopen_asked_.exchange(true)) channel_->queue.enqueue(nullptr);
}

std::uint64_t SinkQueue::backlog() const {
  const std::uint64_t written = written_;  // First, so that it cannot pass what was pushed.
  return pushed_ - written;
}

void SinkQueue::sample(const SampleWriter& writer) const {
  writer.counter("weir_records_total", written_, "Records written.");
  writer.gauge("weir_sink_backlog_records", backlog(), "Records that wait to be written.");
  writer.counter("weir_sink_errors_total", errors_, "Failures to write or to reopen.");
}

void SinkQueue::run() {
  // A wake-up can overtake batches, so it is the credit that says when the queue is empty.
  while (!finishing_ || queued_bytes_ > 0) {
    std::shared_ptr<const SinkBatch> batch;
    channel_->queue.wait_dequeue(channel_->consumer, batch);
    reopen_if_asked();
    if (!batch) continue;
    if (!failed_) deliver(*batch);
    give_credit(cost_of(*batch));
  }
  try {
    sink_->finish();
  } catch (const std::runtime_error& error) {
    failed_ = true;
    log_error(fmt::format("sink '{}' may have lost records: {}", name_, error.what()));
  }
}

void SinkQueue::deliver(const SinkBatch& batch) {
  const std::string_view lines = batch.lines;
  std::uint64_t left = batch.records;
  for (std::size_t done = 0; done < lines.size();) {
    try {
      const std::string_view taken = lines.substr(done, sink_->write(lines.substr(done)));
      done += taken.size();
      const std::uint64_t records = done == lines.size() ? left : std::ranges::count(taken, '\n');
      left -= records;
      latency_.add(wall_time() - batch.read_at, records);
      written_ += records;
    } catch (const SinkClosed& error) {
      ++errors_;
      failed_ = true;
      log_error(fmt::format("sink '{}' is closed: {}", name_, error.what()));
      return on_closed_();
    } catch (const std::runtime_error& error) {
      ++errors_;
      error_log_.warn([&] { return fmt::format("sink '{}' will try again: {}", name_, error.what()); });
      std::this_thread::sleep_for(kWriteRetry);
      if (reopen_if_asked()) done = lines.substr(0, done).rfind('\n') + 1;
    }
  }
}

bool SinkQueue::reopen_if_asked() {
  if (!reopen_asked_ || !reopen_asked_.exchange(false)) return false;
  try {
    if (!sink_->reopen()) return false;
    log_info(fmt::format("sink '{}' was reopened", name_));
    return true;
  } catch (const std::runtime_error& error) {
    ++errors_;
    log_error(fmt::format("sink '{}' keeps writing where it was: {}", name_, error.what()));
    return false;
  }
}

}  // namespace weir
