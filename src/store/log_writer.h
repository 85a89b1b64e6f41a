#pragma once

#include <array>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "io/commit_log.h"
#include "io/log.h"
#include "io/samples.h"
#include "store/log_file.h"

namespace weir {

/// Gathers entries into blocks, and writes and syncs them on two threads of its own, so that a slow sync does
/// not keep later entries in memory.
class LogWriter final : public CommitLog, public InputLog {
 public:
  /// It is called from one of those threads, and must not return.
  using OnFailure = std::function<void(std::string_view cause)>;

  /// `weight` is that of the log so far. Throws std::system_error.
  LogWriter(const std::filesystem::path& folder, BlockPlace end, std::uint64_t weight, OnFailure on_failure);
  /// Abandons what has not been written.
  ~LogWriter() override;

  /// What an entry adds to `weight`. Replay takes time for each, however small.
  static std::uint64_t weight_of(std::size_t body_bytes) { return body_bytes + 256; }

  Place add(EntryKind kind, std::string_view name, std::string_view body,
            std::string_view rest_of_body = {}) override;
  Place end() const override { return added_; }
  void together(const std::function<void()>& add_entries) override;
  void await_room() override;
  void hurry(Place place) override;
  bool await(Place place, Duration longest) override;
  void when_synced(Place place, std::function<void()> done) override;

  void append(std::string_view head, std::string_view text) override;
  void cut() override;

  /// Of the file that the next entry goes to.
  std::uint64_t file_number() const { return file_number_; }
  /// Of the entries since the last cut.
  std::uint64_t weight() const { return weight_; }
  /// Whether a full disk is waited out. At first it is a failure.
  void wait_for_room(bool waits) { waits_for_room_ = waits; }
  void sample(const SampleWriter& writer) const;

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Group {
    std::string bytes;  ///< Padding, which LogFile::append gains by, and then a block.
    std::size_t padding = 0;
    Place end = 0;
    bool needs_sync = false;
    bool is_closed = false;
    bool ends_file = false;

    std::span<char> block() { return std::span(bytes).subspan(padding); }
  };

  Group& open_group();
  void hurry_large_group();
  Place add(EntryKind kind, std::string_view name, std::string_view body, std::string_view rest_of_body,
            bool needs_sync);
  void hurry(Place place, const Lock& lock);
  void bring_forward(Time& due, Time time);
  void run();
  Time next_write() const;
  void write(Lock& lock);
  void sync(Lock& lock);
  void note_synced(Place place);
  void note_room();
  bool retry(const std::system_error& error);

  OnFailure on_failure_;
  LogFile file_;
  std::atomic<bool> waits_for_room_{false};
  LimitedLog room_log_;
  Count errors_{0};
  Count syncs_{0};
  Count sync_time_{0};

  std::mutex mutex_;  ///< Guards all below. The atomics may be read without it.
  std::condition_variable has_work_;
  std::condition_variable has_progressed_;
  std::deque<Group> groups_;  ///< Not yet being written.
  std::vector<std::string> spares_;
  std::uint64_t file_bytes_;  ///< Of the last file, once all the groups are written.
  std::multimap<Place, std::function<void()>> waiting_;
  Count file_number_;
  Count weight_;
  // Each of these places is at or before the one above it.
  std::atomic<Place> added_{0};
  Place taken_ = 0;
  Place written_ = 0;
  Place syncing_ = 0;
  std::atomic<Place> synced_{0};
  Place hurried_ = 0;
  Time write_due_ = kNever;  ///< In steady time, as is the next.
  Time sync_due_ = kNever;
  unsigned holds_ = 0;
  std::atomic<bool> is_full_{false};
  bool is_writing_ = false;
  bool is_syncing_ = false;
  bool has_failed_ = false;
  bool is_ending_ = false;
  std::array<std::thread, 2> threads_;
};

}  // namespace weir
