#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "store/blocks.h"

namespace weir {

/// The file at the end of the log. One thread may append while another syncs.
/// Members fail by throwing std::system_error.
class LogFile {
 public:
  /// Called when the disk is full. True to try again.
  using Retry = std::function<bool(const std::system_error&)>;

  static constexpr std::size_t kPageBytes = 4096;

  /// Makes one that has no blocks.
  static void create(const std::filesystem::path& folder, std::uint64_t number);

  /// Carries on at `end`, drops what comes after, and syncs what comes before.
  LogFile(std::filesystem::path folder, BlockPlace end, Retry retry);

  std::uint64_t size() const { return size_; }
  /// Its first kBlockHeadBytes are filled in here. It costs least if it starts as far into a page of memory
  /// as it will into a page of the file.
  void append(std::span<char> block);
  void sync();
  /// Completes this file, and moves on to the next. No other member may run meanwhile.
  void turn();

 private:
  void write_cached(std::string_view bytes);
  /// From the start of a page of the file. Gives how much it wrote.
  std::size_t write_uncached(std::string_view bytes);
  void write(std::span<char> block, std::uint64_t synced);
  void persist(const std::function<void()>& step) const;
  void open();

  std::filesystem::path folder_;
  std::uint64_t number_;
  Retry retry_;
  std::unique_ptr<File> file_;
  std::unique_ptr<File> uncached_;  ///< The same file.
  std::atomic<std::uint64_t> size_;
  std::atomic<std::uint64_t> synced_;
};

}  // namespace weir
