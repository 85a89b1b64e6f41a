#include "store/snapshot_file.h"

#include <zstd.h>

#include <utility>

namespace weir {
namespace {

constexpr std::size_t kSnapshotBlockBytes = std::size_t{1} << 20;
/// A sync of the log may have to wait for all else that the disk has been given.
constexpr std::size_t kMostUnsyncedSnapshotBytes = std::size_t{4} << 20;

}  // namespace

SnapshotWriter::SnapshotWriter(const std::filesystem::path& folder, std::uint64_t number,
                               std::string_view entries, Snapshot& engine)
    : draft_(numbered_path(folder, number, kSnapshotFiles.extension)),
      place_{number, kSnapshotFiles.first_line.size()} {
  draft_.file().write(kSnapshotFiles.first_line);
  for (std::size_t start = 0; start < entries.size(); start += kSnapshotBlockBytes)
    write(entries.substr(start, kSnapshotBlockBytes));
  write({});

  std::string buffer(kSnapshotBlockBytes, '\0');
  std::size_t filled = 0;
  while (const std::size_t size = engine.read(std::span(buffer).subspan(filled))) {
    filled = (filled + size) % buffer.size();
    if (filled == 0) write(buffer);
  }
  if (filled > 0) write({buffer.data(), filled});
  write({}, kWholeFile);
}

void SnapshotWriter::write(std::string_view content, std::uint64_t synced) {
  block_.resize(kBlockHeadBytes);
  if (!content.empty()) compressor_.append(content, block_);
  seal_block(block_, place_, synced);
  draft_.file().write(block_);
  place_.offset += block_.size();
  content_bytes_ += content.size();
  if (place_.offset - synced_ < kMostUnsyncedSnapshotBytes) return;
  draft_.file().sync();
  synced_ = place_.offset;
}

SnapshotReader::SnapshotReader(const std::filesystem::path& folder, std::uint64_t number)
    : blocks_(folder, number, kSnapshotFiles),
      zstd_(ZSTD_createDCtx(), ZSTD_freeDCtx),
      content_(kSnapshotBlockBytes, '\0') {}

/// False at an empty block, which ends each part.
bool SnapshotReader::next() {
  if (!blocks_.next(block_) && !blocks_.is_complete()) throw blocks_.damage();
  if (block_.empty()) return false;
  const std::size_t size =
      ZSTD_decompressDCtx(zstd_.get(), content_.data(), content_.size(), block_.data(), block_.size());
  if (ZSTD_isError(size) != 0) throw blocks_.damage();
  unread_ = {content_.data(), size};
  content_bytes_ += size;
  return true;
}

std::string SnapshotReader::entries() {
  std::string entries;
  while (next()) entries += std::exchange(unread_, {});
  return entries;
}

std::size_t SnapshotReader::read(std::span<char> buffer) {
  if (unread_.empty() && !next()) return 0;
  const std::size_t size = unread_.copy(buffer.data(), buffer.size());
  unread_.remove_prefix(size);
  return size;
}

}  // namespace weir
