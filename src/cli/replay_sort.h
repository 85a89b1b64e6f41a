#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/replay_spool.h"
#include "core/arena.h"
#include "pipeline/time_scanner.h"
#include "sources/file_lines.h"

namespace weir {

/// A stable merge sort of JSON lines by time. Past `memory_bytes`, sorted runs go to a temporary file.
class LineSorter {
 public:
  LineSorter(const Rules& rules, std::size_t memory_bytes);
  ~LineSorter();

  /// Takes one file, to its end. `origin_of` is asked about each line, by its number from 1.
  void add_file(const Engine::Reader& lines, const std::function<LineOrigin(std::uint64_t)>& origin_of);

  /// Ends the input. The reader gives all lines in order, and must not outlive the sorter.
  Engine::Reader sorted(OriginListener listener);
  /// What that reader will give.
  std::uint64_t total_bytes() const { return total_bytes_; }

 private:
  /// What precedes a line's text, in memory and on disk.
  struct Header {
    Time time;
    LineOrigin origin;
    std::uint64_t size;
  };
  struct Entry {
    Time time;
    std::size_t arrival;
    const Header* header;
  };
  class Run;

  void add_line(Time time, const LineOrigin& origin, std::string_view text);
  void sort_entries();
  void spill();
  void take_next_lines(std::string& text, std::vector<LineOrigin>& origins);

  TimeScanner scanner_;
  std::size_t memory_bytes_;
  std::uint64_t total_bytes_ = 0;
  Arena arena_;
  std::vector<Entry> entries_;
  std::size_t next_entry_ = 0;
  TemporaryFile file_;
  std::vector<std::unique_ptr<Run>> runs_;  ///< A heap, once the merge has begun.
};

}  // namespace weir
