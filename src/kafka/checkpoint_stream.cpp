#include "kafka/checkpoint_stream.h"

#include <zstd.h>

#include "pipeline/snapshots.h"
#include "sources/file_bytes.h"
#include "sources/file_compression.h"

namespace weir {

PartWriter::PartWriter() : zstd_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_compressionLevel, 1);
}

void PartWriter::compress(std::string_view bytes, bool is_last) {
  constexpr std::size_t kRoom = std::size_t{32} << 10;
  ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
  for (std::size_t left = 1; is_last ? left > 0 : in.pos < in.size;) {
    const std::size_t filled = part_.size();
    part_.resize_and_overwrite(filled + kRoom, [&](char* data, std::size_t size) {
      ZSTD_outBuffer out{data, size, filled};
      left = ZSTD_compressStream2(zstd_.get(), &out, &in, is_last ? ZSTD_e_end : ZSTD_e_continue);
      return out.pos;
    });
    if (ZSTD_isError(left) != 0) throw std::runtime_error(ZSTD_getErrorName(left));
  }
}

void PartWriter::write(std::string_view bytes) {
  content_bytes_ += bytes.size();
  compress(bytes, false);
}

void PartWriter::write_block(std::string_view block) {
  write(block_head(block.size()));
  write(block);
}

std::string PartWriter::finish() {
  compress({}, true);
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
