#include "kafka/checkpoint_stream.h"

#include <zstd.h>

#include "pipeline/snapshots.h"
#include "sources/file_bytes.h"
#include "sources/file_compression.h"

namespace weir {

// Whole frames that fit the second-level cache compress faster than a stream, whose window wraps around.
void PartWriter::write(std::string_view bytes) {
  constexpr std::size_t kFrameBytes = std::size_t{256} << 10;
  content_bytes_ += bytes.size();
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(0, kFrameBytes - frame_.size());
    frame_ += piece;
    bytes.remove_prefix(piece.size());
    if (frame_.size() == kFrameBytes) end_frame();
  }
}

void PartWriter::end_frame() {
  compressor_.append(frame_, part_);
  frame_.clear();
}

void PartWriter::write_block(std::string_view block) {
  write(block_head(block.size()));
  write(block);
}

std::string PartWriter::finish() {
  if (!frame_.empty()) end_frame();
  return std::move(part_);
}

PartReader::PartReader(std::string_view parts)
    : content_(decompress(Compression::zstd, read_view(parts))), buffer_(ZSTD_DStreamOutSize(), '\0') {}

bool PartReader::is_at_end() {
  try {
    if (unread_.empty()) unread_ = {buffer_.data(), content_(buffer_)};
  } catch (const std::runtime_error& error) {
    throw BadState(error.what());
  }
  return unread_.empty();
}

std::size_t PartReader::read(std::span<char> buffer) {
  if (is_at_end()) return 0;
  const std::size_t size = unread_.copy(buffer.data(), buffer.size());
  unread_.remove_prefix(size);
  content_bytes_ += size;
  return size;
}

}  // namespace weir
