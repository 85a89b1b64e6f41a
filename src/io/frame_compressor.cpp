#include "io/frame_compressor.h"

#include <zstd.h>

#include <stdexcept>

namespace weir {

FrameCompressor::FrameCompressor() : zstd_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_compressionLevel, 1);
  // Rows repeat their near neighbours, so a table that fits the first-level cache finds as much.
  ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_hashLog, 12);
  ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_minMatch, 7);
}

void FrameCompressor::append(std::string_view content, std::string& out) {
  const std::size_t filled = out.size();
  std::size_t result = 0;
  out.resize_and_overwrite(filled + ZSTD_compressBound(content.size()), [&](char* data, std::size_t size) {
    result = ZSTD_compress2(zstd_.get(), data + filled, size - filled, content.data(), content.size());
    return ZSTD_isError(result) != 0 ? filled : filled + result;
  });
  if (ZSTD_isError(result) != 0) throw std::runtime_error(ZSTD_getErrorName(result));
}

}  // namespace weir
