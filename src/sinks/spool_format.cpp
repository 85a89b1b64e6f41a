#include "sinks/spool_format.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <charconv>
#include <stdexcept>

namespace weir {
namespace {

constexpr std::size_t kFrameFieldBytes = 17;
constexpr std::size_t kFrameHeadBytes = 4 * kFrameFieldBytes;

std::uint64_t checksum_of(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

/// It has a checksum of its own, so that a damaged size is not taken for a frame that was cut short.
std::string frame_head(std::uint64_t size, std::uint64_t read_at, std::uint64_t checksum) {
  const std::string fields = fmt::format("{:016x} {:016x} {:016x} ", size, read_at, checksum);
  return fmt::format("{}{:016x}\n", fields, checksum_of(fields));
}

std::uint64_t frame_field(std::string_view head, std::size_t index) {
  const std::string_view digits = head.substr(index * kFrameFieldBytes, kFrameFieldBytes - 1);
  std::uint64_t value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value, 16);
  return value;
}

}  // namespace

void write_spool_frame(std::string_view lines, Time read_at, std::string& out) {
  out.append(frame_head(lines.size(), read_at, checksum_of(lines))).append(lines);
}

SegmentContent read_spool_segment(std::string_view bytes) {
  SegmentContent content;
  if (bytes.size() < kSegmentStart.size() && kSegmentStart.starts_with(bytes)) return content;
  if (!bytes.starts_with(kSegmentStart)) {
    throw std::runtime_error(bytes.starts_with("weir-spool ") ? "is in the format of another version of weir"
                                                              : "is damaged at byte 0");
  }
  std::size_t& at = content.whole_bytes;
  const auto damage = [&] { return std::runtime_error(fmt::format("is damaged at byte {}", at)); };
  for (at = kSegmentStart.size(); bytes.size() - at >= kFrameHeadBytes;) {
    const std::string_view head = bytes.substr(at, kFrameHeadBytes);
    const std::uint64_t size = frame_field(head, 0);
    const std::uint64_t read_at = frame_field(head, 1);
    const std::uint64_t checksum = frame_field(head, 2);
    if (head != frame_head(size, read_at, checksum)) throw damage();
    const std::string_view lines = bytes.substr(at + kFrameHeadBytes, size);
    if (lines.size() < size) break;
    if (checksum_of(lines) != checksum || !lines.ends_with('\n')) throw damage();
    content.records += content.batches.emplace_back(SinkBatch::of(lines, static_cast<Time>(read_at))).records;
    at += kFrameHeadBytes + size;
  }
  return content;
}

}  // namespace weir
