#pragma once

#include <deque>
#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "io/file.h"
#include "io/temporary_file.h"
#include "sinks/sink_batch.h"

namespace weir {

inline constexpr std::string_view kSpoolExtension = ".spool";

/// Batches that wait on disk, in order. They are taken a segment at a time. Each segment is a file in a
/// folder, named by its position, or without a folder a stretch of one temporary file. For one thread at a
/// time. Members fail by throwing std::runtime_error.
class Spool {
 public:
  /// What an earlier run has noted.
  struct Known {
    SinkPosition delivered = 0;
    /// All before it is delivered or in a synced segment. Later segments are dropped, as the log has them.
    std::optional<SinkPosition> secured;
    bool is_needed = true;  ///< False for a sink that is gone, whose files anyone may remove.
  };

  struct Segment {
    SinkPosition position = 0;
    SinkPosition end = 0;
    std::uint64_t offset = 0;  ///< In the temporary file.
    std::uint64_t bytes = 0;
    std::uint64_t records = 0;
    CommitLog::Place logged_at = 0;
  };

  /// Checks and takes over the segments that the folder holds. The folder is made when it is needed.
  /// It is an error if they lack records that were secured and not delivered.
  Spool(std::filesystem::path folder, std::uint64_t max_bytes, const Known& known);

  bool outlives_the_process() const { return !folder_.empty(); }
  bool empty() const { return waiting_.empty(); }
  bool full() const { return bytes_ >= max_bytes_; }
  /// With the segments that are taken.
  std::uint64_t bytes() const { return bytes_; }
  /// Without the segments that are taken.
  std::uint64_t records() const { return records_; }
  /// What had been delivered at the start.
  SinkPosition start() const { return start_; }
  /// After all that it has held, and all that was known.
  SinkPosition end() const { return end_; }

  /// Appends all or nothing, even if the spool is full.
  void append(const QueuedBatch& queued);
  /// What is appended next starts a segment.
  void seal();
  /// The oldest segment's batches. It stays on disk until `release`, so that a crash does not lose them.
  /// One that is damaged or missing is passed over. One that cannot be opened just now stays in its place.
  std::vector<QueuedBatch> take();
  /// Whether `release` would free a segment.
  bool can_release(SinkPosition delivered) const;
  /// `is_noted` says whether the next start is sure to know of the delivery.
  void release(SinkPosition delivered, bool is_noted = true);

  // These need a folder. The first two may be called while another thread uses the rest.
  /// Writes a synced segment for batches that are in memory, and come before all that waits.
  Segment write_copy(std::span<const QueuedBatch> batches) const;
  /// Waits until the segments before this position are on the disk.
  void sync(SinkPosition end) const;
  /// Counts what `write_copy` gave as taken.
  void add_copy(const Segment& segment);

 private:
  std::filesystem::path path_of(SinkPosition position) const;
  Segment check(std::uint64_t number) const;
  void adopt(const Known& known);
  void account_for_gaps(const Known& known);
  void mark_gone(SinkPosition end) const;
  void try_mark_gone(SinkPosition end) const;
  void remove_marks(SinkPosition last) const;
  void append_to_file(const Segment& segment, std::string_view bytes);
  std::string read(const Segment& segment) const;
  std::vector<QueuedBatch> undelivered(const Segment& segment) const;

  std::filesystem::path folder_;
  std::uint64_t max_bytes_;
  SinkPosition start_;
  SinkPosition end_;
  std::deque<Segment> waiting_;
  std::vector<Segment> taken_;
  bool last_is_open_ = false;
  std::uint64_t bytes_ = 0;
  std::uint64_t records_ = 0;
  std::unique_ptr<File> last_file_;
  std::unique_ptr<TemporaryFile> temporary_;
};

}  // namespace weir
