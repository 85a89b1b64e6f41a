#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>

#include "io/file.h"
#include "weir/state.h"

// A log file and a snapshot file are each a first line and then checksummed blocks. docs/state-format.md
// describes them.

namespace weir {

struct StoreFormat {
  std::string_view extension;
  std::string_view first_line;
};
inline constexpr StoreFormat kLogFiles{".log", "weir-log 1\n"};
inline constexpr StoreFormat kSnapshotFiles{".snapshot", "weir-snapshot 1\n"};

inline constexpr std::size_t kBlockHeadBytes = 40;
/// What the empty block that ends a complete file says is synced.
inline constexpr std::uint64_t kWholeFile = std::numeric_limits<std::uint64_t>::max();

/// Where a block is. Its checksum covers that, so it is not valid anywhere else.
struct BlockPlace {
  std::uint64_t file_number = 0;
  std::uint64_t offset = 0;
};

/// Fills in the first kBlockHeadBytes of a block. `synced` is how much of the file is known to be on the
/// disk.
void seal_block(std::span<char> block, BlockPlace place, std::uint64_t synced);

/// Reads the blocks of one file. Its members throw BadState and std::system_error.
class BlockFileReader {
 public:
  BlockFileReader(const std::filesystem::path& folder, std::uint64_t number, const StoreFormat& format);

  /// False at the block that ends the file, and where there is no whole and sound block.
  bool next(std::string& content);
  /// Where the next block starts.
  std::uint64_t offset() const { return place_.offset; }

  // These are for when `next` has given false.
  bool is_complete() const { return is_complete_; }
  /// Whether a later block says that this one was on the disk. If not, a crash may have torn it.
  bool was_synced() const;
  BadState damage() const;

 private:
  File file_;
  std::uint64_t size_;
  BlockPlace place_;
  bool is_complete_ = false;
};

}  // namespace weir
