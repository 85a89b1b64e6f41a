#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/replay_origins.h"
#include "core/pages.h"
#include "io/temporary_file.h"
#include "pipeline/time_scanner.h"
#include "sources/file_lines.h"

namespace weir {

/// A stable merge sort of JSON lines by time. Past `memory_bytes`, sorted runs go to a temporary file.
class LineSorter {
 public:
  LineSorter(const Rules& rules, std::size_t memory_bytes);
  ~LineSorter();

  /// Takes one file, to its end. Its lines are those of `sender` in `origins`.
  void add_file(const Engine::Reader& lines, const LineOrigins& origins, std::uint32_t sender);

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
    const Header* header;
  };
  class Run;

  void add_line(Time time, const LineOrigin& origin, std::string_view text);
  std::byte* allocate(std::size_t bytes);
  void sort_entries();
  /// The entries are taken in order, and their lines lie anywhere.
  const Header& fetch_entry(std::size_t index) const;
  void spill();
  void take_next_lines(std::string& text, std::vector<LineOrigin>& origins);

  TimeScanner scanner_;
  std::size_t memory_bytes_;
  std::uint64_t total_bytes_ = 0;
  std::vector<Pages> slabs_;  ///< Kept from run to run.
  std::size_t slabs_used_ = 0;
  std::span<std::byte> room_;
  std::size_t held_bytes_ = 0;
  std::vector<Entry> entries_;
  std::size_t next_entry_ = 0;
  TemporaryFile file_;
  std::vector<std::unique_ptr<Run>> runs_;  ///< A heap, once the merge has begun.
};

}  // namespace weir
