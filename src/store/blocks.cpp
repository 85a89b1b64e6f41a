#include "store/blocks.h"

#include <boost/endian/conversion.hpp>
#include <fcntl.h>
#include <fmt/core.h>
#include <xxhash.h>

#include <array>
#include <optional>

namespace weir {
namespace {

/// No UTF-8 text holds its first byte.
constexpr std::string_view kBlockMark = "\xff-block\n";

struct BlockHead {
  std::uint64_t size = 0;
  std::uint64_t synced = 0;
  std::uint64_t checksum = 0;
};

std::string block_head_bytes(const BlockHead& head, BlockPlace place) {
  std::string bytes(kBlockMark);
  for (std::uint64_t word : {head.size, head.synced, head.checksum, place.file_number, place.offset}) {
    boost::endian::native_to_little_inplace(word);
    bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
  }
  const std::uint64_t checksum = boost::endian::native_to_little(XXH3_64bits(bytes.data(), bytes.size()));
  bytes.resize(kBlockHeadBytes - sizeof checksum);
  return bytes.append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
}

std::optional<BlockHead> read_block_head(std::string_view bytes, BlockPlace place) {
  if (bytes.size() < kBlockHeadBytes) return std::nullopt;
  const auto word = [&](std::size_t index) {
    return boost::endian::load_little_u64(reinterpret_cast<const unsigned char*>(&bytes[8 * index]));
  };
  const BlockHead head{word(1), word(2), word(3)};
  return bytes.starts_with(block_head_bytes(head, place)) ? std::optional(head) : std::nullopt;
}

std::string_view read_part(const File& file, std::uint64_t offset, std::size_t size, std::string& buffer) {
  buffer.resize(size);
  buffer.resize(file.read_at(offset, buffer));
  return buffer;
}

}  // namespace

void seal_block(std::span<char> block, BlockPlace place, std::uint64_t synced) {
  const std::span<char> content = block.subspan(kBlockHeadBytes);
  block_head_bytes({content.size(), synced, XXH3_64bits(content.data(), content.size())}, place)
      .copy(block.data(), kBlockHeadBytes);
}

BlockFileReader::BlockFileReader(const std::filesystem::path& folder, std::uint64_t number,
                                 const StoreFormat& format)
    : file_(numbered_path(folder, number, format.extension), O_RDONLY), size_(file_.size()), place_{number} {
  std::string start;
  if (read_part(file_, 0, format.first_line.size(), start) != format.first_line) {
    if (!start.starts_with(format.first_line.substr(0, format.first_line.find(' ') + 1))) throw damage();
    throw BadState(file_.path().string() + " is in the format of another version of weir");
  }
  place_.offset = start.size();
}

bool BlockFileReader::next(std::string& content) {
  std::string bytes;
  const std::optional<BlockHead> head =
      read_block_head(read_part(file_, place_.offset, kBlockHeadBytes, bytes), place_);
  const std::uint64_t start = place_.offset + kBlockHeadBytes;
  if (!head || start > size_ || head->size > size_ - start) return false;
  is_complete_ = head->synced == kWholeFile;
  read_part(file_, start, head->size, content);
  if (is_complete_ || XXH3_64bits(content.data(), content.size()) != head->checksum) return false;
  place_.offset = start + head->size;
  return true;
}

bool BlockFileReader::was_synced() const {
  constexpr std::size_t kStep = std::size_t{1} << 20;
  std::string buffer;
  for (std::uint64_t start = place_.offset; start < size_; start += kStep) {
    const std::string_view bytes = read_part(file_, start, kStep + kBlockHeadBytes, buffer);
    for (std::size_t at = bytes.find(kBlockMark); at < kStep; at = bytes.find(kBlockMark, at + 1)) {
      const std::optional<BlockHead> head =
          read_block_head(bytes.substr(at), {place_.file_number, start + at});
      if (head && head->synced > place_.offset) return true;
    }
  }
  return false;
}

BadState BlockFileReader::damage() const {
  return BadState(fmt::format("{} is damaged at byte {}", file_.path().string(), place_.offset));
}

}  // namespace weir
