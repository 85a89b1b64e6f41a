#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

namespace weir {

/// Which message each line of a partition came in. Messages of one line each, with no gap, share an entry.
class LineOffsets {
 public:
  /// The message has this many lines, of which `last_line` is the last.
  void add(std::int64_t offset, std::uint64_t last_line, std::uint64_t lines) {
    if (lines == 1 && !runs_.empty() && runs_.back().is_line_by_line &&
        runs_.back().last_offset + 1 == offset) {
      runs_.back().last_offset = offset;
      runs_.back().last_line = last_line;
    } else if (lines > 0) {
      runs_.push_back({offset, offset, last_line, lines == 1});
    }
  }

  std::optional<std::int64_t> find(std::uint64_t line) const {
    const auto run = std::ranges::lower_bound(runs_, line, {}, &Run::last_line);
    if (run == runs_.end()) return std::nullopt;
    return std::max(run->first_offset, run->last_offset - static_cast<std::int64_t>(run->last_line - line));
  }

  void forget_through(std::uint64_t line) {
    runs_.erase(runs_.begin(), std::ranges::upper_bound(runs_, line, {}, &Run::last_line));
    if (runs_.empty()) runs_.shrink_to_fit();
  }

 private:
  struct Run {
    std::int64_t first_offset = 0;
    std::int64_t last_offset = 0;
    std::uint64_t last_line = 0;
    bool is_line_by_line = false;
  };

  std::vector<Run> runs_;
};

}  // namespace weir
