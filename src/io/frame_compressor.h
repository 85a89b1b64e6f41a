#pragma once

#include <memory>
#include <string>
#include <string_view>

struct ZSTD_CCtx_s;

namespace weir {

/// Makes the zstd frames of snapshots and checkpoints.
class FrameCompressor {
 public:
  FrameCompressor();

  /// Appends one frame. Throws std::runtime_error.
  void append(std::string_view content, std::string& out);

 private:
  std::shared_ptr<ZSTD_CCtx_s> zstd_;
};

}  // namespace weir
