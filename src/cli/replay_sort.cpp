#include "cli/replay_sort.h"

// It calls std::get_temporary_buffer.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include <boost/sort/spinsort/spinsort.hpp>
#pragma GCC diagnostic pop

#include <algorithm>
#include <cstring>

#include "core/heap_merge.h"
#include "core/prefetch.h"
#include "pipeline/framer.h"
#include "sources/file_bytes.h"

namespace weir {
namespace {

constexpr std::size_t kBatchBytes = std::size_t{128} << 10;
/// Holds any line that a framer gives.
constexpr std::size_t kSlabBytes = 2 * kMaxLineBytes;

}  // namespace

/// A sorted stretch of the file, and the line of it that is next.
class LineSorter::Run {
 public:
  Run(const TemporaryFile& file, std::uint64_t begin) : file_(file), offset_(begin), end_(file.size()) {}

  /// Moves to the next line, if there is one.
  bool advance() {
    start_ += header_.size;
    if (start_ == buffer_.size() && offset_ == end_) return false;
    load(sizeof header_);
    std::memcpy(&header_, buffer_.data() + start_, sizeof header_);
    start_ += sizeof header_;
    load(header_.size);
    return true;
  }

  const Header& header() const { return header_; }
  std::string_view text() const { return std::string_view(buffer_).substr(start_, header_.size); }

  /// The heap's order. Of equal times, the earlier run has the earlier input.
  static bool is_later(const std::unique_ptr<Run>& left, const std::unique_ptr<Run>& right) {
    return std::pair(left->header_.time, left->end_) > std::pair(right->header_.time, right->end_);
  }

 private:
  void load(std::size_t bytes) {
    constexpr std::size_t kReadBytes = std::size_t{32} << 10;
    if (buffer_.size() - start_ >= bytes) return;
    const std::size_t carried = buffer_.size() - start_;
    const std::size_t more = std::min<std::uint64_t>(std::max(bytes, kReadBytes), end_ - offset_);
    // A new buffer, so that one long line does not leave every run with room for it.
    std::string loaded(carried + more, '\0');
    buffer_.copy(loaded.data(), carried, start_);
    file_.read_at(offset_, std::span(loaded).subspan(carried));
    buffer_.swap(loaded);
    offset_ += more;
    start_ = 0;
  }

  const TemporaryFile& file_;
  std::uint64_t offset_;
  std::uint64_t end_;
  std::string buffer_;
  std::size_t start_ = 0;
  Header header_{};
};

LineSorter::LineSorter(const Rules& rules, std::size_t memory_bytes)
    : scanner_(rules), memory_bytes_(memory_bytes) {}

LineSorter::~LineSorter() = default;

void LineSorter::add_file(const Engine::Reader& lines, const LineOrigins& origins, std::uint32_t sender) {
  Time newest = kNoTime;
  std::uint64_t first_line = 1;
  std::vector<LineOrigin> block_origins;
  Framer framer;
  while (!framer.has_ended()) {
    const std::optional<Block> block = framer.read(kBatchBytes, lines);
    if (!block) continue;
    const TimeScanner::Scan scan = scanner_.scan(block->text);
    block_origins.resize(scan.all_lines);
    origins.find(sender, first_line, block_origins);
    for (const TimeScanner::Line& line : scan.lines) {
      newest = std::max(newest, line.time);
      add_line(line.time == kNoTime ? newest : line.time, block_origins[line.number], line.text);
    }
    first_line += scan.all_lines;
  }
}

std::byte* LineSorter::allocate(std::size_t bytes) {
  bytes = (bytes + alignof(Header) - 1) & ~(alignof(Header) - 1);
  if (bytes > room_.size()) {
    if (slabs_used_ == slabs_.size()) slabs_.emplace_back(kSlabBytes);
    held_bytes_ += room_.size();
    room_ = {slabs_[slabs_used_++].data(), kSlabBytes};
  }
  held_bytes_ += bytes;
  return std::exchange(room_, room_.subspan(bytes)).data();
}

void LineSorter::add_line(Time time, const LineOrigin& origin, std::string_view text) {
  auto* const header = new (allocate(sizeof(Header) + text.size())) Header{time, origin, text.size()};
  text.copy(reinterpret_cast<char*>(header + 1), text.size());
  entries_.push_back({time, header});
  total_bytes_ += text.size() + 1;
  if (held_bytes_ + entries_.size() * sizeof(Entry) > memory_bytes_) spill();
}

// Stable, and quick where most lines are in order already.
void LineSorter::sort_entries() {
  boost::sort::spinsort(entries_.begin(), entries_.end(),
                        [](const Entry& left, const Entry& right) { return left.time < right.time; });
}

const LineSorter::Header& LineSorter::fetch_entry(std::size_t index) const {
  constexpr std::size_t kEntriesAhead = 12;
  constexpr std::size_t kUsualLineBytes = 256;
  if (index + kEntriesAhead < entries_.size())
    prefetch_bytes(entries_[index + kEntriesAhead].header, kUsualLineBytes);
  return *entries_[index].header;
}

void LineSorter::spill() {
  sort_entries();
  const std::uint64_t begin = file_.size();
  std::string batch;
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    const Header& header = fetch_entry(index);
    batch.append(reinterpret_cast<const char*>(&header), sizeof(Header) + header.size);
    if (batch.size() < kBatchBytes) continue;
    file_.append(batch);
    batch.clear();
  }
  file_.append(batch);
  runs_.push_back(std::make_unique<Run>(file_, begin));
  entries_.clear();
  slabs_used_ = held_bytes_ = 0;
  room_ = {};
}

Engine::Reader LineSorter::sorted(OriginListener listener) {
  sort_entries();
  for (const auto& run : runs_) run->advance();
  std::ranges::make_heap(runs_, Run::is_later);
  return read_batches([this, listener = std::move(listener)](std::string& text) {
    std::vector<LineOrigin> origins;
    take_next_lines(text, origins);
    listener(origins);
  });
}

void LineSorter::take_next_lines(std::string& text, std::vector<LineOrigin>& origins) {
  while (text.size() < kBatchBytes && (next_entry_ < entries_.size() || !runs_.empty())) {
    // What is still in memory came last.
    if (next_entry_ < entries_.size() &&
        (runs_.empty() || entries_[next_entry_].time < runs_.front()->header().time)) {
      const Header& header = fetch_entry(next_entry_++);
      text.append(reinterpret_cast<const char*>(&header + 1), header.size).push_back('\n');
      origins.push_back(header.origin);
      continue;
    }
    take_earliest(runs_, Run::is_later, [&](const auto& run) {
      text.append(run->text()).push_back('\n');
      origins.push_back(run->header().origin);
      return run->advance();
    });
  }
}

}  // namespace weir
