#include "store/log_writer.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include "io/wall_clock.h"
#include "store/entries.h"

namespace weir {
namespace {

/// How long an entry may stay in memory, and then unsynced, if nothing waits for it.
constexpr Duration kWriteDelay = 20 * kMillisecond;
constexpr Duration kSyncDelay = 500 * kMillisecond;
/// With this much, the work starts at once.
constexpr std::size_t kWriteBytes = std::size_t{1} << 20;
constexpr std::size_t kSyncBytes = std::size_t{8} << 20;
/// A group goes on growing while the disk is busy, since larger writes are faster.
constexpr std::size_t kFullGroupBytes = 4 * kWriteBytes;
/// With this much, those who add must wait. Below it, the rules go on while the disk is busy with a sync.
constexpr std::size_t kMostUnwrittenBytes = 12 * kWriteBytes;
constexpr std::size_t kMostUnsyncedBytes = 4 * kSyncBytes;
/// Room for the entry that fills a group.
constexpr std::size_t kGroupCapacity = kFullGroupBytes + kWriteBytes;

}  // namespace

LogWriter::LogWriter(const std::filesystem::path& folder, BlockPlace end, std::uint64_t weight,
                     OnFailure on_failure)
    : on_failure_(std::move(on_failure)),
      file_(folder, end, std::bind_front(&LogWriter::retry, this)),
      file_bytes_(end.offset),
      file_number_(end.file_number),
      weight_(weight) {
  for (std::thread& thread : threads_) thread = std::thread([this] { run(); });
}

LogWriter::~LogWriter() {
  wait_for_room(false);
  {
    const Lock lock(mutex_);
    is_ending_ = true;
  }
  has_work_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

LogWriter::Group& LogWriter::open_group() {
  if (!groups_.empty() && !groups_.back().is_closed) return groups_.back();
  Group& group = groups_.emplace_back(Group{.end = added_});
  if (!spares_.empty()) {
    group.bytes = std::move(spares_.back());
    spares_.pop_back();
  }
  group.bytes.reserve(kGroupCapacity);
  group.padding = (file_bytes_ - reinterpret_cast<std::uintptr_t>(group.bytes.data())) % LogFile::kPageBytes;
  group.bytes.assign(group.padding + kBlockHeadBytes, '\0');
  file_bytes_ += kBlockHeadBytes;
  return group;
}

void LogWriter::hurry_large_group() {
  if (holds_ > 0 || groups_.empty() || groups_.back().bytes.size() < kWriteBytes) return;
  if (groups_.back().bytes.size() >= kFullGroupBytes) groups_.back().is_closed = true;
  bring_forward(write_due_, 0);
}

CommitLog::Place LogWriter::add(EntryKind kind, std::string_view name, std::string_view body,
                                std::string_view rest_of_body) {
  return add(kind, name, body, rest_of_body, true);
}

// Ticks alone are not worth waking a disk for. They go with the next entry that is.
void LogWriter::append(std::string_view head, std::string_view text) {
  add(EntryKind::input, {}, head, text, !text.empty());
}

CommitLog::Place LogWriter::add(EntryKind kind, std::string_view name, std::string_view body,
                                std::string_view rest_of_body, bool needs_sync) {
  const Lock lock(mutex_);
  Group& group = open_group();
  const std::size_t before = group.bytes.size();
  write_entry(group.bytes, kind, name, body, rest_of_body);
  group.end = added_ += group.bytes.size() - before;
  file_bytes_ += group.bytes.size() - before;
  weight_ += weight_of(body.size() + rest_of_body.size());
  if (needs_sync && !std::exchange(group.needs_sync, true))
    bring_forward(write_due_, steady_time() + kWriteDelay);
  hurry_large_group();
  note_room();
  return group.end;
}

void LogWriter::cut() {
  const Lock lock(mutex_);
  Group& group = open_group();
  group.is_closed = group.ends_file = true;
  file_bytes_ = kLogFiles.first_line.size();
  group.end = ++added_;
  ++file_number_;
  weight_ = 0;
  bring_forward(write_due_, 0);
}

void LogWriter::together(const std::function<void()>& add_entries) {
  {
    const Lock lock(mutex_);
    ++holds_;
  }
  const absl::Cleanup let_go = [this] {
    const Lock lock(mutex_);
    if (--holds_ == 0 && write_due_ != kNever) has_work_.notify_one();
    hurry_large_group();
  };
  add_entries();
}

void LogWriter::note_room() {
  is_full_.store(added_ - taken_ >= kMostUnwrittenBytes || written_ - synced_ >= kMostUnsyncedBytes,
                 std::memory_order_relaxed);
}

void LogWriter::await_room() {
  if (!is_full_.load(std::memory_order_relaxed)) return;
  Lock lock(mutex_);
  has_progressed_.wait(lock, [this] { return !is_full_; });
}

void LogWriter::bring_forward(Time& due, Time time) {
  if (time >= due) return;
  due = time;
  has_work_.notify_one();
}

void LogWriter::hurry(Place place, const Lock& /*lock*/) {
  if (place <= syncing_) return;
  if (place <= written_) return bring_forward(sync_due_, 0);
  hurried_ = std::max(hurried_, place);
  if (place > taken_) bring_forward(write_due_, 0);
}

void LogWriter::hurry(Place place) { hurry(place, Lock(mutex_)); }

bool LogWriter::await(Place place, Duration longest) {
  if (place <= synced_) return true;
  Lock lock(mutex_);
  hurry(place, lock);
  const auto is_synced = [&] { return place <= synced_; };
  if (longest == kNever) {
    has_progressed_.wait(lock, is_synced);
  } else if (!has_failed_) {
    has_progressed_.wait_for(lock, std::chrono::nanoseconds(longest), is_synced);
  }
  return is_synced();
}

void LogWriter::when_synced(Place place, std::function<void()> done) {
  const Lock lock(mutex_);
  if (place <= synced_) return done();
  waiting_.emplace(place, std::move(done));
  hurry(place, lock);
}

Time LogWriter::next_write() const {
  const bool must_wait_for_sync = is_syncing_ && !groups_.empty() && groups_.front().ends_file;
  return is_writing_ || holds_ > 0 || must_wait_for_sync ? kNever : write_due_;
}

void LogWriter::run() {
  Lock lock(mutex_);
  try {
    while (!is_ending_ && !has_failed_) {
      const Time now = steady_time();
      const Time next_sync = is_syncing_ ? kNever : sync_due_;
      const Time due = std::min(next_sync, next_write());
      if (next_sync <= now) {
        sync(lock);
      } else if (due <= now) {
        write(lock);
      } else if (due == kNever) {
        has_work_.wait(lock);
      } else {
        has_work_.wait_for(lock, std::chrono::nanoseconds(due - now));
      }
    }
  } catch (const std::exception& error) {
    if (!lock) lock.lock();
    has_failed_ = true;
    lock.unlock();
    on_failure_(error.what());
  }
}

void LogWriter::write(Lock& lock) {
  if (groups_.empty()) open_group();
  Group group = std::move(groups_.front());
  groups_.pop_front();
  write_due_ = groups_.empty() ? kNever : 0;
  taken_ = group.end;
  is_writing_ = true;
  if (group.ends_file) is_syncing_ = true;
  const bool was_full = is_full_;
  note_room();
  if (was_full) has_progressed_.notify_all();

  lock.unlock();
  file_.append(group.block());
  if (group.ends_file) file_.turn();
  lock.lock();

  is_writing_ = false;
  if (groups_.empty()) spares_.resize(std::min<std::size_t>(spares_.size(), 3));
  if (group.bytes.capacity() <= 2 * kGroupCapacity) spares_.push_back(std::move(group.bytes));
  written_ = group.end;
  note_room();
  // A disk that is behind catches up sooner with fewer syncs.
  const bool has_backlog =
      !groups_.empty() && (groups_.front().is_closed || groups_.front().bytes.size() >= kWriteBytes);
  if (group.ends_file) {
    sync_due_ = kNever;
    note_synced(syncing_ = written_);
  } else if ((hurried_ > syncing_ && written_ > syncing_ && !has_backlog) ||
             written_ - syncing_ >= kSyncBytes) {
    sync_due_ = 0;
  } else if (group.needs_sync || has_backlog) {
    bring_forward(sync_due_, steady_time() + kSyncDelay);
  }
}

void LogWriter::sync(Lock& lock) {
  is_syncing_ = true;
  sync_due_ = kNever;
  const Place place = syncing_ = written_;
  if (next_write() != kNever) has_work_.notify_one();

  lock.unlock();
  const Time start = steady_time();
  file_.sync();
  const Time now = steady_time();
  sync_time_ += now - start;
  ++syncs_;
  lock.lock();

  // The next block, empty if need be, vouches for these. Then damage to them cannot pass for a torn end.
  write_due_ = std::min(write_due_, now + kWriteDelay);
  note_synced(place);
}

void LogWriter::note_synced(Place place) {
  is_syncing_ = false;
  synced_ = place;
  note_room();
  for (; !waiting_.empty() && waiting_.begin()->first <= place; waiting_.erase(waiting_.begin()))
    waiting_.begin()->second();
  has_progressed_.notify_all();
}

bool LogWriter::retry(const std::system_error& error) {
  if (!waits_for_room_) return false;
  ++errors_;
  room_log_.warn([&] { return fmt::format("the store holds back the sources and sinks: {}", error.what()); });
  std::this_thread::sleep_for(std::chrono::milliseconds(100));  // Nothing tells us when there is room again.
  return true;
}

void LogWriter::sample(const SampleWriter& writer) const {
  const Place synced = synced_;
  const Place added = added_;
  writer.counter("weir_store_logged_bytes_total", added, "Bytes added to the log.");
  writer.gauge("weir_store_unsynced_bytes", added - synced, "Bytes of the log that may not be on the disk.");
  writer.counter("weir_store_syncs_total", syncs_, "Syncs of the log.");
  writer.counter("weir_store_sync_seconds_total", in_seconds(static_cast<Duration>(sync_time_)),
                 "Time that syncs of the log took.");
  writer.counter("weir_store_full_total", errors_, "Writes to the log that found the disk full.");
}

}  // namespace weir
