#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sinks/sink_batch.h"

// A segment of a spool is the line kSegmentStart and then frames. docs/state-format.md describes them.

namespace weir {

inline constexpr std::string_view kSegmentStart = "weir-spool 1\n";

void write_spool_frame(std::string_view lines, Time read_at, std::string& out);

struct SegmentContent {
  std::vector<SinkBatch> batches;
  std::uint64_t records = 0;
  std::size_t whole_bytes = 0;  ///< Less than the segment's size if its last frame is cut short.
};

/// Throws std::runtime_error if it is damaged, with a message that follows the segment's name.
SegmentContent read_spool_segment(std::string_view bytes);

}  // namespace weir
