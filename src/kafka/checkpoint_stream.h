#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "weir/engine.h"

struct ZSTD_CCtx_s;

// A checkpoint is a row of parts, each a zstd frame of blocks, which are as those of a snapshot.

namespace weir {

/// Compresses one part.
class PartWriter {
 public:
  PartWriter();

  void write(std::string_view bytes);
  void write_block(std::string_view block);
  std::uint64_t content_bytes() const { return content_bytes_; }
  std::string finish();

 private:
  void compress(std::string_view bytes, bool is_last);

  std::shared_ptr<ZSTD_CCtx_s> zstd_;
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
