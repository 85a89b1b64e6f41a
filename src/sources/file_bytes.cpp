#include "sources/file_bytes.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <string_view>
#include <system_error>

#include "core/unicode.h"
#include "sources/file_compression.h"

namespace weir {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::size_t offset;
  std::string_view bytes;
  const char* refusal;
};

constexpr const char* kUtf16 = "is UTF-16, not UTF-8; convert it with `iconv -f UTF-16 -t UTF-8`";
constexpr const char* kUtf32 = "is UTF-32, not UTF-8; convert it with `iconv -f UTF-32 -t UTF-8`";
constexpr std::array kRefusedSignatures{
    Signature{0, "\xff\xfe\0\0"sv, kUtf32},
    Signature{0, "\0\0\xfe\xff"sv, kUtf32},
    Signature{0, "\xff\xfe"sv, kUtf16},
    Signature{0, "\xfe\xff"sv, kUtf16},
    Signature{0, "PK\3\4"sv, "is a zip archive or a spreadsheet, not JSON; unpack or export it first"},
    Signature{0, "\xfd\x37zXZ\0"sv, "is compressed with xz; unpack it first, or use gzip or zstd"},
    Signature{4, "1AY&SY"sv, "is compressed with bzip2; unpack it first, or use gzip or zstd"},
    Signature{0, "\x04\x22\x4d\x18"sv, "is compressed with lz4; unpack it first, or use gzip or zstd"},
    Signature{0, "\x1f\x8b"sv, "is compressed twice; unpack it once first"},
    Signature{0, "PAR1\x15"sv, "is Parquet, not JSON; export it as JSON lines"},
    Signature{257, "ustar\0"sv, "is a tar archive; unpack it first"},
    Signature{257, "ustar  \0"sv, "is a tar archive; unpack it first"},
};

/// Enough to tell the encoding, without waiting on a stream whose first line is `{}`.
std::string read_signature(const Engine::Reader& reader) {
  std::string head;
  while (head.size() < 4 && !head.starts_with("{}") && append_read(reader, head) != 0) continue;
  return head;
}

void refuse_all_but_text(std::string_view head) {
  for (const auto& [offset, bytes, refusal] : kRefusedSignatures) {
    if (head.size() > offset && head.substr(offset).starts_with(bytes)) throw std::runtime_error(refusal);
  }
  // ASCII in UTF-16 has a zero in every other byte.
  if (head.size() >= 4 && (head[0] == 0) != (head[1] == 0) && (head[head[0] == 0 ? 2 : 3] == 0)) {
    throw std::runtime_error(std::string("is UTF-16, not UTF-8; convert it with `iconv -f UTF-16") +
                             (head[0] == 0 ? "BE" : "LE") + " -t UTF-8`");
  }
}

}  // namespace

Engine::Reader read_descriptor(int descriptor) {
  return [descriptor](std::span<char> buffer) {
    while (true) {
      const ssize_t size = ::read(descriptor, buffer.data(), buffer.size());
      if (size >= 0) return static_cast<std::size_t>(size);
      if (errno != EINTR) throw std::system_error(errno, std::generic_category(), "cannot be read");
    }
  };
}

Engine::Reader read_file(const std::filesystem::path& path) {
  std::FILE* const opened = std::fopen(path.c_str(), "rbe");
  if (opened == nullptr) throw std::system_error(errno, std::generic_category(), "cannot be opened");
  return [file = std::shared_ptr<std::FILE>(opened, std::fclose),
          read = read_descriptor(fileno(opened))](std::span<char> buffer) { return read(buffer); };
}

Engine::Reader read_view(std::string_view text) {
  return [text](std::span<char> buffer) mutable {
    const std::size_t size = text.copy(buffer.data(), buffer.size());
    text.remove_prefix(size);
    return size;
  };
}

Engine::Reader read_text_then(std::string head, Engine::Reader rest) {
  return [head = std::move(head), rest = std::move(rest),
          given = std::size_t{0}](std::span<char> buffer) mutable -> std::size_t {
    if (given == head.size()) return rest ? rest(buffer) : 0;
    const std::size_t size = head.copy(buffer.data(), buffer.size(), given);
    given += size;
    return size;
  };
}

Engine::Reader read_batches(std::function<void(std::string&)> next_batch) {
  return [next_batch = std::move(next_batch), batch = std::string(),
          given = std::size_t{0}](std::span<char> buffer) mutable {
    if (given == batch.size()) {
      batch.clear();
      given = 0;
      next_batch(batch);
    }
    const std::size_t size = batch.copy(buffer.data(), buffer.size(), given);
    given += size;
    return size;
  };
}

Engine::Reader decode_bytes(Engine::Reader raw) {
  std::string head = read_signature(raw);
  if (const auto compression = compression_of(head)) {
    raw = decompress(*compression, read_text_then(std::move(head), std::move(raw)));
    head = read_signature(raw);
  }
  refuse_all_but_text(head);
  if (head.starts_with(kByteOrderMark)) head.erase(0, kByteOrderMark.size());
  return read_text_then(std::move(head), std::move(raw));
}

std::size_t append_read(const Engine::Reader& reader, std::string& text) {
  std::array<char, std::size_t{64} << 10> buffer;
  const std::size_t size = reader(buffer);
  text.append(buffer.data(), size);
  return size;
}

}  // namespace weir
