#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "io/frame_compressor.h"
#include "weir/engine.h"

// A checkpoint is a row of parts, each of zstd frames that hold blocks like those of a snapshot.

namespace weir {

/// Compresses one part.
class PartWriter {
 public:
  void write(std::string_view bytes);
  void write_block(std::string_view block);
  std::uint64_t content_bytes() const { return content_bytes_; }
  std::string finish();

 private:
  void end_frame();

  FrameCompressor compressor_;
  std::string frame_;
  std::string part_;
  std::uint64_t content_bytes_ = 0;
};

/// Gives the content of all parts, one after another. Members throw BadState.
class PartReader {
 public:
  /// The bytes must outlive it.
  explicit PartReader(std::string_view parts);

  bool is_at_end();
  /// As Engine::Reader.
  std::size_t read(std::span<char> buffer);
  std::uint64_t content_bytes() const { return content_bytes_; }

 private:
  Engine::Reader content_;
  std::string buffer_;
  std::string_view unread_;
  std::uint64_t content_bytes_ = 0;
};

}  // namespace weir
