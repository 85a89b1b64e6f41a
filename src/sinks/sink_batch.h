#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>

#include "io/commit_log.h"
#include "weir/time.h"

namespace weir {

struct SinkBatch {
  std::string lines;
  std::uint64_t records = 0;
  Time read_at = 0;

  static SinkBatch of(std::string_view lines, Time read_at) {
    return {std::string(lines), static_cast<std::uint64_t>(std::ranges::count(lines, '\n')), read_at};
  }
};

/// A byte among all the lines that one sink has been given, in this run and in earlier ones.
using SinkPosition = std::uint64_t;

/// A batch on its way to one sink.
struct QueuedBatch {
  std::shared_ptr<const SinkBatch> batch;
  SinkPosition position = 0;
  CommitLog::Place logged_at = 0;  ///< It may not leave before the log is synced through here.

  SinkPosition end() const { return position + batch->lines.size(); }
};

}  // namespace weir
