#pragma once

#include <memory>

#include "io/frame_compressor.h"
#include "store/blocks.h"

struct ZSTD_DCtx_s;

// A snapshot file holds the daemon's entries and then the engine's bytes, in compressed blocks.

namespace weir {

/// Members fail by throwing std::runtime_error.
class SnapshotWriter {
 public:
  /// Writes it all, under another name.
  SnapshotWriter(const std::filesystem::path& folder, std::uint64_t number, std::string_view entries,
                 Snapshot& engine);

  /// Before compression.
  std::uint64_t content_bytes() const { return content_bytes_; }
  void commit() { draft_.commit(); }

 private:
  void write(std::string_view content, std::uint64_t synced = 0);

  DraftFile draft_;
  BlockPlace place_;
  FrameCompressor compressor_;
  std::string block_;
  std::uint64_t content_bytes_ = 0;
  std::uint64_t synced_ = 0;
};

/// Gives no byte that it has not checked. Members throw BadState and std::system_error.
class SnapshotReader {
 public:
  SnapshotReader(const std::filesystem::path& folder, std::uint64_t number);

  /// It must be the first call.
  std::string entries();
  /// The engine's bytes, as Engine::Reader.
  std::size_t read(std::span<char> buffer);
  /// Of what has been read, after decompression.
  std::uint64_t content_bytes() const { return content_bytes_; }

 private:
  bool next();

  BlockFileReader blocks_;
  std::shared_ptr<ZSTD_DCtx_s> zstd_;
  std::string block_;
  std::string content_;
  std::string_view unread_;
  std::uint64_t content_bytes_ = 0;
};

}  // namespace weir
