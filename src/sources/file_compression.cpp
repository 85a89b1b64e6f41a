#include "sources/file_compression.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <climits>
#include <memory>
#include <new>
#include <vector>

// zlib and libzstd are called directly because they tell where a member ends, so that a cut or damaged file
// is never taken for a whole one.

namespace weir {
namespace {

struct DecodedStep {
  std::size_t taken = 0;
  std::size_t given = 0;
  bool ends_member = false;
};

class GzipDecoder {
 public:
  static constexpr const char* kName = "gzip";

  GzipDecoder() {
    if (inflateInit2(&stream_, 16 + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  GzipDecoder(const GzipDecoder&) = delete;
  GzipDecoder& operator=(const GzipDecoder&) = delete;
  ~GzipDecoder() { inflateEnd(&stream_); }

  DecodedStep step(std::span<const char> in, std::span<char> out) {
    const auto room = static_cast<uInt>(std::min<std::size_t>(out.size(), UINT_MAX));
    stream_.next_in = reinterpret_cast<const Bytef*>(in.data());
    stream_.avail_in = static_cast<uInt>(in.size());
    stream_.next_out = reinterpret_cast<Bytef*>(out.data());
    stream_.avail_out = room;
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status == Z_STREAM_END) {
      inflateReset(&stream_);
    } else if (status != Z_OK && status != Z_BUF_ERROR) {
      throw std::runtime_error(std::string("the gzip data is damaged: ") +
                               (stream_.msg != nullptr ? stream_.msg : zError(status)));
    }
    return {in.size() - stream_.avail_in, room - stream_.avail_out, status == Z_STREAM_END};
  }

 private:
  z_stream stream_{};
};

class ZstdDecoder {
 public:
  static constexpr const char* kName = "zstd";

  ZstdDecoder() {
    if (!context_) throw std::bad_alloc();
  }

  DecodedStep step(std::span<const char> in, std::span<char> out) {
    ZSTD_inBuffer source{in.data(), in.size(), 0};
    ZSTD_outBuffer target{out.data(), out.size(), 0};
    const std::size_t status = ZSTD_decompressStream(context_.get(), &target, &source);
    if (ZSTD_isError(status) != 0)
      throw std::runtime_error(std::string("the zstd data cannot be read: ") + ZSTD_getErrorName(status));
    return {source.pos, target.pos, status == 0};
  }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

template <class Decoder>
class Decompressor {
 public:
  static Engine::Reader reader(Engine::Reader compressed) {
    auto self = std::make_shared<Decompressor>();
    self->compressed_ = std::move(compressed);
    return [self](std::span<char> out) { return self->read(out); };
  }

 private:
  std::size_t read(std::span<char> out) {
    while (true) {
      if (in_member_ || !unread_.empty()) {
        const DecodedStep step = decoder_.step(unread_, out);
        unread_ = unread_.subspan(step.taken);
        in_member_ = !step.ends_member;
        if (step.given != 0) return step.given;
        if (!unread_.empty()) continue;
      }
      unread_ = {buffer_.data(), compressed_(buffer_)};
      if (!unread_.empty()) continue;
      if (in_member_) throw std::runtime_error(std::string("the ") + Decoder::kName + " data is cut short");
      return 0;
    }
  }

  Decoder decoder_;
  Engine::Reader compressed_;
  std::vector<char> buffer_ = std::vector<char>(std::size_t{64} << 10);
  std::span<const char> unread_;
  bool in_member_ = false;
};

}  // namespace

std::optional<Compression> compression_of(std::string_view head) {
  if (head.starts_with("\x1f\x8b")) return Compression::gzip;
  // pzstd starts with a skippable frame.
  if (head.starts_with("\x28\xb5\x2f\xfd") || head.starts_with("\x50\x2a\x4d\x18")) return Compression::zstd;
  return std::nullopt;
}

Engine::Reader decompress(Compression compression, Engine::Reader compressed) {
  return compression == Compression::gzip ? Decompressor<GzipDecoder>::reader(std::move(compressed))
                                          : Decompressor<ZstdDecoder>::reader(std::move(compressed));
}

}  // namespace weir
