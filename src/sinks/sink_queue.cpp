#include "sinks/sink_queue.h"

#include <fmt/core.h>

namespace weir {
namespace {

using std::chrono::nanoseconds;

constexpr Duration kFirstBackoff = kSecond / 10;
constexpr Duration kLongestBackoff = 10 * kSecond;
constexpr Duration kLongestBackoffWhileStopping = kSecond / 2;
/// For a write that is under way at the end. If it takes longer, its records may be delivered twice.
constexpr nanoseconds kLastWriteTime{kSecond};
/// The sink's thread waits this long for the log before it sees to other things.
constexpr Duration kLogPatience = kSecond / 10;

}  // namespace

/// For the time of a call to the sink.
class SinkQueue::Unlocked {
 public:
  Unlocked(SinkQueue& queue, Lock& lock) : queue_(queue), lock_(lock) {
    queue_.in_sink_ = true;
    lock_.unlock();
  }
  ~Unlocked() {
    lock_.lock();
    queue_.in_sink_ = false;
  }

 private:
  SinkQueue& queue_;
  Lock& lock_;
};

SinkQueue::SinkQueue(std::string name, std::unique_ptr<Sink> sink, Spool spool, FileMark mark,
                     SinkContext& context)
    : name_(std::move(name)),
      sink_(std::move(sink)),
      context_(context),
      ledger_(name_, *sink_, context.log),
      end_(spool.end()),
      backlog_(std::move(spool), inbox_, context.latency) {
  note_backlog();
  if (!backlog_.empty()) {
    log_info(fmt::format("sink '{}' has {} records from an earlier run", name_, backlog_.records()));
    if (mark.file != 0 && !sink_->resume(mark)) {
      log_warning(
          fmt::format("sink '{}' cannot find the file that it last wrote, so it may repeat records", name_));
    }
  }
  ledger_.reach(backlog_.delivered());
  ledger_.settle(end_);
  thread_ = std::thread([this] { run(); });
}

SinkQueue::~SinkQueue() {
  if (!thread_.joinable()) return;
  {
    const Lock lock(mutex_);
    halt();
  }
  thread_.join();
  close();
}

void SinkQueue::push(const std::shared_ptr<const SinkBatch>& batch, CommitLog::Place logged_at) {
  const QueuedBatch queued{batch, end_, logged_at};
  end_ = queued.end();
  if (backlog_.add_to_memory(queued)) return;
  Lock lock(mutex_);
  records_in_push_ = batch->records;
  while (closed_ || has_gap_ || !try_add(queued)) {
    if (closed_ || has_gap_ || (stopping_ && steady_time() - last_progress_ > context_.patience)) {
      lost_ += batch->records;
      has_gap_ = context_.log != nullptr;
      if (has_gap_) backlog_.close();
      break;
    }
    note_backlog();
    progress_.wait_for(lock, nanoseconds(kFirstBackoff));  // Nothing tells us when a disk has room again.
  }
  records_in_push_ = 0;
  note_backlog();
}

bool SinkQueue::try_add(const QueuedBatch& queued) {
  const auto report = [this](std::string_view cause) {
    spool_log_.warn([&] { return fmt::format("sink '{}' holds back the sources: {}", name_, cause); });
  };
  try {
    if (backlog_.add(queued, stopping_ || context_.is_recovering)) return true;
    report("its spool is at limits.spool");
  } catch (const std::runtime_error& error) {
    ++errors_;
    report(fmt::format("its spool failed: {}", error.what()));
  }
  return false;
}

SinkPosition SinkQueue::cut() {
  const Lock lock(mutex_);
  backlog_.spool().seal();
  return end_;
}

void SinkQueue::secure(SinkPosition end) {
  store(end);
  const SinkPosition delivered = ledger_.settle(end_);
  if (context_.log != nullptr) context_.log->await(ledger_.noted_at(), kNever);
  const Lock lock(mutex_);
  if (has_gap_) throw std::runtime_error(fmt::format("sink '{}' has records that only the log holds", name_));
  backlog_.spool().release(delivered);
  note_backlog();
}

bool SinkQueue::try_secure(SinkPosition end) {
  const bool is_kept = backlog_.spool().outlives_the_process();
  try {
    if (is_kept) secure(end);
    return (is_kept || ledger_.settle(end_) >= end) && lost_ == 0;
  } catch (const std::runtime_error& error) {
    ++errors_;
    const Lock lock(mutex_);
    spool_log_.warn(
        [&] { return fmt::format("sink '{}' cannot sync its records: {}", name_, error.what()); });
    return false;
  }
}

void SinkQueue::store(SinkPosition end) {
  // Recovery trusts a synced segment, so it must hold nothing that the log could lose.
  if (context_.log != nullptr) context_.log->await(context_.log->end(), kNever);
  Lock lock(mutex_);
  const std::vector<QueuedBatch> batches = backlog_.unstored(end);
  lock.unlock();
  if (!batches.empty()) {
    const Spool::Segment copy = backlog_.spool().write_copy(batches);
    lock.lock();
    backlog_.note_stored(copy);
    lock.unlock();
  }
  backlog_.spool().sync(end);
}

void SinkQueue::note_backlog() {
  records_beyond_memory_.store(backlog_.spool().records() + records_in_push_, std::memory_order_relaxed);
  spool_bytes_.store(backlog_.spool().bytes(), std::memory_order_relaxed);
}

void SinkQueue::begin_stopping() {
  const Lock lock(mutex_);
  stopping_ = true;
  last_progress_ = steady_time();
  retry_at_ = 0;
  inbox_.wake();
  progress_.notify_all();
}

void SinkQueue::halt() {
  halted_ = true;
  inbox_.wake();
}

bool SinkQueue::finish(Time since) {
  Lock lock(mutex_);
  while (!backlog_.empty() && !halted_) {
    const Time from = backlog_.spool().outlives_the_process() ? since : std::max(since, last_progress_);
    const Duration left = context_.patience - (steady_time() - from);
    if (left <= 0) break;
    progress_.wait_for(lock, nanoseconds(left));
  }
  halt();
  const bool is_free = progress_.wait_for(lock, kLastWriteTime, [this] { return !in_sink_; });
  lock.unlock();
  close();
  if (is_free) thread_.join();
  lock.lock();
  return !failed_ && lost_ == 0;
}

void SinkQueue::close() {
  Lock lock(mutex_);
  if (std::exchange(closed_, true)) return;
  halt();
  backlog_.close();
  std::uint64_t kept = 0;
  if (!backlog_.empty() && backlog_.spool().outlives_the_process()) {
    kept = backlog_.spool().records();
    try {
      lock.unlock();
      store(end_);
      lock.lock();
      kept = backlog_.records();
    } catch (const std::runtime_error& error) {
      lock.lock();
      failed_ = true;
      log_error(fmt::format("sink '{}' cannot keep all its records: {}", name_, error.what()));
    }
  }
  report_end(kept);
}

void SinkQueue::abandon() {
  if (context_.log == nullptr) return close();
  const Lock lock(mutex_);
  halt();
  if (!std::exchange(closed_, true)) report_end(backlog_.records());
}

void SinkQueue::report_end(std::uint64_t kept) {
  lost_ += backlog_.records() - kept;
  if (kept > 0) log_warning(fmt::format("sink '{}' keeps {} records for the next start", name_, kept));
  if (const std::uint64_t lost = lost_ + (context_.log == nullptr ? records_in_push_ : 0); lost > 0)
    log_error(fmt::format("sink '{}' did not write {} records", name_, lost));
}

void SinkQueue::reopen() {
  const Lock lock(mutex_);
  reopen_asked_ = true;
  inbox_.wake();
}

void SinkQueue::sample(const SampleWriter& writer) const {
  sample_records(writer, written_, refused_);
  writer.gauge("weir_sink_backlog_records", backlog_.records_in_memory() + records_beyond_memory_,
               "Records that wait to be written.");
  writer.gauge("weir_sink_spool_bytes", spool_bytes_, "Disk that waiting records take.");
  writer.counter("weir_sink_errors_total", errors_, "Failures to write, to reopen or to spool.");
  writer.counter("weir_sink_lost_records_total", lost_, "Records that the spool could not keep.");
}

void SinkQueue::run() {
  Lock lock(mutex_);
  while (await_work(lock)) {
    work(lock);
    offer_.clear();
    note_backlog();
    progress_.notify_all();
  }
  lock.unlock();
  try {
    sink_->finish();
    const SinkPosition delivered = ledger_.settle(end_);
    const bool is_noted = await_note();
    lock.lock();
    backlog_.spool().release(delivered, is_noted);
  } catch (const std::runtime_error& error) {
    log_error(fmt::format("sink '{}' may have lost records: {}", name_, error.what()));
    lock.lock();
    failed_ = true;
  }
}

Time SinkQueue::next_settling() {
  return backlog_.spool().can_release(backlog_.delivered()) ? 0 : ledger_.due();
}

bool SinkQueue::await_work(Lock& lock) {
  while (!halted_ && !reopen_asked_) {
    const Time due =
        std::min(next_settling(),
                 std::max({retry_at_, busy_until_, backlog_.empty() ? sink_->next_upkeep() : Time{0}}));
    const Duration left = due == 0 || due == kNever ? due : due - steady_time();
    if (left <= 0) break;
    lock.unlock();
    inbox_.wait(left);
    lock.lock();
  }
  return !halted_;
}

void SinkQueue::work(Lock& lock) {
  try {
    if (const Time due = next_settling(); due != kNever && due <= steady_time()) return settle(lock);
    if (std::exchange(reopen_asked_, false)) return reopen_sink(lock);
    if (std::max(retry_at_, busy_until_) > 0 && std::max(retry_at_, busy_until_) > steady_time()) return;
    if (!backlog_.empty()) deliver(lock);
    if (const Time due = sink_->next_upkeep(); due != kNever && due <= steady_time() && !halted_) {
      const Unlocked unlocked(*this, lock);
      sink_->keep_up();
    }
    backoff_ = retry_at_ = busy_until_ = 0;
  } catch (const SinkClosed& error) {
    ++errors_;
    failed_ = halted_ = true;
    log_error(fmt::format("sink '{}' is closed: {}", name_, error.what()));
    context_.on_closed();
  } catch (const SinkBusy& error) {
    busy_until_ = steady_time() + error.wait;
    back_off(error);
  } catch (const std::runtime_error& error) {
    back_off(error);
  }
}

void SinkQueue::settle(Lock& lock) {
  if (!backlog_.spool().outlives_the_process()) return backlog_.spool().release(backlog_.delivered());
  const bool frees_spool = backlog_.spool().can_release(backlog_.delivered());
  SinkPosition delivered = 0;
  bool is_noted = false;
  {
    const Unlocked unlocked(*this, lock);
    delivered = ledger_.settle(end_);
    is_noted = frees_spool && await_note();
  }
  backlog_.spool().release(delivered, is_noted);
}

// Not for ever: the log may be waiting for the room that a delivered segment takes.
bool SinkQueue::await_note() const {
  return context_.log == nullptr || context_.log->await(ledger_.noted_at(), kLogPatience);
}

void SinkQueue::deliver(Lock& lock) {
  const std::uint64_t waiting = backlog_.spool().records();
  try {
    backlog_.offer(sink_->records_wanted(), offer_);
  } catch (const std::runtime_error& error) {
    const std::uint64_t lost = waiting - backlog_.spool().records();
    if (lost == 0) {
      spool_log_.warn([&] { return fmt::format("sink '{}' waits for its spool: {}", name_, error.what()); });
      throw;
    }
    lost_ += lost;
    return log_error(fmt::format("sink '{}' passes over {} records: {}", name_, lost, error.what()));
  }
  std::string_view lines;
  std::size_t bytes = 0;
  Count* outcome = &written_;
  try {
    const Unlocked unlocked(*this, lock);
    const CommitLog::Place needed = std::max(offer_.logged_at(), ledger_.moved_at());
    if (context_.log != nullptr && !context_.log->await(needed, kLogPatience)) return;
    lines = offer_.lines();
    bytes = sink_->write(lines);
  } catch (const RecordRefused& refusal) {
    bytes = first_line(lines).size();
    outcome = &refused_;
    refusal_log_.warn([&] { return fmt::format("sink '{}' refused a record: {}", name_, refusal.what()); });
    if (context_.rejects != nullptr)
      context_.rejects->add_refused(name_, refusal.what(), refusal.reply, lines.substr(0, bytes - 1));
  }
  if (closed_) return;
  *outcome += backlog_.remove(bytes);
  ledger_.reach(backlog_.delivered());
  if (stopping_) last_progress_ = steady_time();
}

void SinkQueue::back_off(const std::runtime_error& error) {
  ++errors_;
  error_log_.warn([&] { return fmt::format("sink '{}' will try again: {}", name_, error.what()); });
  backoff_ =
      std::clamp(2 * backoff_, kFirstBackoff, stopping_ ? kLongestBackoffWhileStopping : kLongestBackoff);
  retry_at_ = steady_time() + backoff_;
}

void SinkQueue::reopen_sink(Lock& lock) {
  retry_at_ = 0;
  try {
    const Unlocked unlocked(*this, lock);
    if (!sink_->reopen()) return;
  } catch (const SinkClosed&) {
    throw;
  } catch (const std::runtime_error& error) {
    ++errors_;
    return log_error(fmt::format("sink '{}' keeps writing where it was: {}", name_, error.what()));
  }
  backlog_.restart_line();
  ledger_.reach(backlog_.delivered());
  log_info(fmt::format("sink '{}' was reopened", name_));
}

}  // namespace weir
