#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "weir/time.h"

namespace weir {

/// What an entry of the log or of a snapshot is about. The numbers are stored: see docs/state-format.md.
enum class EntryKind : std::uint8_t {
  input = 1,
  batch = 2,
  progress = 3,
  source = 4,
  table = 5,
  rules = 6,
  firing = 7,
};

/// The one ordered log in which the daemon's parts note what must outlast a crash. Recovery finds a prefix of
/// it that holds all that was synced. Thread-safe. If it cannot be written, the process ends.
class CommitLog {
 public:
  /// Greater for each entry. 0 comes before all, and so is always synced.
  using Place = std::uint64_t;

  virtual ~CommitLog() = default;

  /// Never waits. The body is in two parts, to be joined.
  virtual Place add(EntryKind kind, std::string_view name, std::string_view body,
                    std::string_view rest_of_body = {}) = 0;
  /// That of the last entry.
  virtual Place end() const = 0;
  /// Recovery will find all that is added during the call, or none of it. It must not wait for the log.
  virtual void together(const std::function<void()>& add_entries) = 0;
  /// Waits while the disk is too far behind.
  virtual void await_room() = 0;

  /// Has the log synced through this place as soon as can be.
  virtual void hurry(Place place) = 0;
  /// Hurries, and waits for at most this long, which may be kNever. True if it is synced.
  virtual bool await(Place place, Duration longest) = 0;
  /// Hurries. `done` is called from any thread, must be quick, and must not call the log.
  virtual void when_synced(Place place, std::function<void()> done) = 0;
};

/// As CommitLog::together, for a log that may be null.
inline void log_together(CommitLog* log, const std::function<void()>& add_entries) {
  if (log == nullptr) return add_entries();
  log->together(add_entries);
}

}  // namespace weir
