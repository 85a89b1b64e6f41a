#pragma once

#include <deque>
#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "io/line_file.h"
#include "io/temporary_file.h"
#include "sinks/sink_batch.h"

namespace weir {

/// Batches that wait on disk, in order. They are taken a segment at a time. Each segment is a file in a
/// folder, or without a folder a stretch of one temporary file. For one thread at a time.
/// Members fail by throwing std::runtime_error.
class Spool {
 public:
  /// Checks and takes over the segments that the folder holds. The folder is made when it is needed.
  Spool(std::filesystem::path folder, std::uint64_t max_bytes);

  bool outlives_the_process() const { return !folder_.empty(); }
  bool empty() const { return waiting_.empty(); }
  bool full() const { return bytes_ >= max_bytes_; }
  /// With the segment that is taken.
  std::uint64_t bytes() const { return bytes_; }
  /// Without the segment that is taken.
  std::uint64_t records() const { return records_; }

  /// Appends all or nothing, even if the spool is full.
  void append(const SinkBatch& batch);
  /// The oldest segment's batches. It stays on disk until `release`, so that a crash does not lose them.
  /// One that cannot be read is passed over, and left for the next start.
  std::vector<SinkBatch> take();
  void release();
  /// At the end, with a folder: puts these frames before all that waits, in place of the segment that is
  /// taken, and waits until everything is on the disk.
  void keep(std::string_view frames);

 private:
  struct Segment {
    std::uint64_t place = 0;  ///< The number in its file's name, or its offset in the temporary file.
    std::uint64_t bytes = 0;
    std::uint64_t records = 0;
  };

  std::filesystem::path path_of(std::uint64_t number) const;
  void adopt(std::uint64_t number);
  void append_to_file(const Segment& segment, std::string_view bytes);
  std::string read(const Segment& segment) const;

  std::filesystem::path folder_;
  std::uint64_t max_bytes_;
  std::deque<Segment> waiting_;
  std::optional<Segment> taken_;
  bool last_is_open_ = false;
  std::uint64_t bytes_ = 0;
  std::uint64_t records_ = 0;
  std::uint64_t front_number_ = 0;  ///< Below that of every segment that waits, for `keep`.
  std::uint64_t next_number_ = 1;
  std::unique_ptr<LineFile> last_file_;
  std::unique_ptr<TemporaryFile> temporary_;
};

}  // namespace weir
