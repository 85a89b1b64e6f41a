#include "kafka/end_watcher.h"

#include <condition_variable>

#include "io/wall_clock.h"

namespace weir {
namespace {

constexpr std::chrono::milliseconds kQuestionInterval{50};
constexpr Duration kAnswerPatience = 2 * kSecond;
/// A longer time between answers means that weir or the broker was away.
constexpr Duration kLongestAnswerGap = kSecond / 2;

}  // namespace

EndWatcher::EndWatcher(const GroupConsumer& consumer, PartitionList partitions)
    : consumer_(consumer),
      partitions_(std::move(partitions)),
      thread_(std::bind_front(&EndWatcher::watch, this)) {}

std::optional<EndWatcher::Ends> EndWatcher::take() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(newest_, std::nullopt);
}

void EndWatcher::watch(const std::stop_token& stop) {
  std::condition_variable_any pause;
  while (!stop.stop_requested()) {
    const auto next = std::chrono::steady_clock::now() + kQuestionInterval;
    ask();
    std::unique_lock lock(mutex_);
    pause.wait_until(lock, stop, next, [] { return false; });
  }
}

/// It also wakes the library's fetcher, which would otherwise sleep for a second once its queue is full.
void EndWatcher::ask() {
  Ends ends{.asked_at = wall_time()};
  for (const auto& entry : partitions_.entries())
    ends.offsets.add(entry.topic, entry.partition, RD_KAFKA_OFFSET_END);
  try {
    if (!ends.offsets.entries().empty()) consumer_.look_up(ends.offsets, kAnswerPatience);
  } catch (const KafkaError&) {
    return;  // The library logs a broker that is down. Meanwhile no clock runs on.
  }
  ends.answered_at = steady_time();
  ends.follows_outage = ends.asked_at - std::exchange(last_asked_at_, ends.asked_at) > kLongestAnswerGap;
  const std::scoped_lock lock(mutex_);
  ends.follows_outage |= newest_ && newest_->follows_outage;
  newest_ = std::move(ends);
}

}  // namespace weir
