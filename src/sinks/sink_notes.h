#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <string>
#include <vector>

#include "sinks/sink.h"
#include "sinks/sink_batch.h"

// What sinks note in the log. The readers throw BadState.

namespace weir {

/// The body of an EntryKind::progress.
struct SinkProgress {
  SinkPosition delivered = 0;  ///< The start of a line.
  FileMark mark;               ///< Where that line goes.
  /// After all that the sink has been given. In its first note, all before it is delivered or in the spool.
  SinkPosition end = 0;

  static SinkProgress read(std::string_view body);
  std::string body() const;
};

/// An EntryKind::batch: the same lines for one sink or more.
struct LoggedBatch {
  struct Target {
    std::string_view sink;
    SinkPosition position = 0;
  };

  std::vector<Target> targets;
  Time read_at = 0;
  std::string_view lines;

  static LoggedBatch read(std::string_view body);
  CommitLog::Place add_to(CommitLog& log) const;
};

/// The lines that the log says a sink has been given, which a replay must not give it again. A record's line
/// has its id, so no two are alike.
class GivenLines {
 public:
  bool empty() const { return counts_.empty(); }
  void add(std::string_view lines);
  /// Forgets those of the batch that it has, and gives the others.
  SinkBatch take_from(const SinkBatch& batch);

 private:
  absl::flat_hash_map<std::uint64_t, std::uint64_t> counts_;  ///< By hash.
};

}  // namespace weir
