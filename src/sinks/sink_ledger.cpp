#include "sinks/sink_ledger.h"

#include "io/wall_clock.h"

namespace weir {
namespace {

/// A file is synced when it has been quiet for the first of these, or busy for the second.
constexpr Duration kQuietBeforeSync = 100 * kMillisecond;
constexpr Duration kLongestUnsynced = kSecond;

}  // namespace

void SinkLedger::reach(SinkPosition delivered) {
  const FileMark mark = sink_.mark();
  const std::scoped_lock lock(mutex_);
  reached_ = {delivered, mark};
  if (log_ == nullptr) return;
  const Time now = steady_time();
  unsettled_since_ = std::min(unsettled_since_, now);
  due_ = mark.file == 0 || has_moved(mark)
             ? 0
             : std::min(now + kQuietBeforeSync, unsettled_since_ + kLongestUnsynced);
}

SinkPosition SinkLedger::settle(SinkPosition end) {
  const std::scoped_lock settling(settling_);
  std::unique_lock lock(mutex_);
  const SinkProgress progress{reached_.delivered, reached_.mark, end};
  const bool is_move = has_moved(progress.mark);
  unsettled_since_ = kNever;
  lock.unlock();

  try {
    if (failure_.empty()) sink_.sync();
  } catch (const std::runtime_error& error) {
    failure_ = error.what();
  }
  if (!failure_.empty()) throw SinkClosed(failure_);
  if (log_ != nullptr) noted_at_ = log_->add(EntryKind::progress, name_, progress.body());

  lock.lock();
  if (is_move) moved_at_ = noted_at();
  noted_ = progress.mark;
  if (unsettled_since_ == kNever) due_ = kNever;
  return progress.delivered;
}

}  // namespace weir
