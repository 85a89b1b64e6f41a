#include "cli/replay_sort.h"

#include <algorithm>
#include <cstring>

#include "pipeline/object_reader.h"
#include "sources/file_bytes.h"

namespace weir {
namespace {

constexpr std::size_t kBatchBytes = std::size_t{128} << 10;

/// Visits blocks of whole lines, padded for the parser. Of an endless line it keeps enough to be too long.
void for_each_block(const Engine::Reader& lines, const std::function<void(std::string_view)>& visit) {
  constexpr std::size_t kKeptBytes = kMaxLineBytes + 2;
  std::string buffer;
  for (bool ended = false; !ended;) {
    const std::size_t carried = buffer.size();
    ended = append_read(lines, buffer) == 0;
    if (ended) buffer += '\n';
    const std::size_t last = std::string_view(buffer).substr(carried).rfind('\n');
    if (last == std::string_view::npos) {
      buffer.resize(std::min(buffer.size(), kKeptBytes));
      continue;
    }
    const std::size_t whole = carried + last + 1;
    buffer.append(kBlockPadding, ' ');
    visit(std::string_view(buffer).substr(0, whole));
    buffer.resize(buffer.size() - kBlockPadding);
    buffer.erase(0, whole);
  }
}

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

void LineSorter::add_file(const Engine::Reader& lines,
                          const std::function<LineOrigin(std::uint64_t)>& origin_of) {
  Time newest = kNoTime;
  std::uint64_t first_line = 1;
  for_each_block(lines, [&](std::string_view block) {
    for (const TimeScanner::Line& line : scanner_.scan(block)) {
      newest = std::max(newest, line.time);
      add_line(line.time == kNoTime ? newest : line.time, origin_of(first_line + line.number), line.text);
    }
    first_line += static_cast<std::uint64_t>(std::ranges::count(block, '\n'));
  });
}

void LineSorter::add_line(Time time, const LineOrigin& origin, std::string_view text) {
  char* const memory = arena_.allocate<char>(sizeof(Header) + text.size());
  entries_.push_back({time, entries_.size(), new (memory) Header{time, origin, text.size()}});
  text.copy(memory + sizeof(Header), text.size());
  total_bytes_ += text.size() + 1;
  if (arena_.capacity() + entries_.size() * sizeof(Entry) > memory_bytes_) spill();
}

void LineSorter::sort_entries() {
  std::ranges::sort(entries_, [](const Entry& left, const Entry& right) {
    return left.time != right.time ? left.time < right.time : left.arrival < right.arrival;
  });
}

void LineSorter::spill() {
  if (entries_.empty()) return;
  sort_entries();
  const std::uint64_t begin = file_.size();
  std::string batch;
  for (const Entry& entry : entries_) {
    batch.append(reinterpret_cast<const char*>(entry.header), sizeof(Header) + entry.header->size);
    if (batch.size() < kBatchBytes) continue;
    file_.append(batch);
    batch.clear();
  }
  file_.append(batch);
  runs_.push_back(std::make_unique<Run>(file_, begin));
  entries_.clear();
  arena_ = Arena();
}

Engine::Reader LineSorter::sorted(OriginListener listener) {
  if (runs_.empty()) {
    sort_entries();
  } else {
    spill();
    for (const auto& run : runs_) run->advance();
    std::ranges::make_heap(runs_, Run::is_later);
  }
  return read_batches([this, listener = std::move(listener)](std::string& text) {
    std::vector<LineOrigin> origins;
    take_next_lines(text, origins);
    listener(origins);
  });
}

void LineSorter::take_next_lines(std::string& text, std::vector<LineOrigin>& origins) {
  constexpr std::size_t kPrefetchAhead = 8;
  while (text.size() < kBatchBytes && next_entry_ < entries_.size()) {
    if (next_entry_ + kPrefetchAhead < entries_.size())
      __builtin_prefetch(entries_[next_entry_ + kPrefetchAhead].header);
    const Header* const header = entries_[next_entry_++].header;
    text.append(reinterpret_cast<const char*>(header + 1), header->size).push_back('\n');
    origins.push_back(header->origin);
  }
  while (text.size() < kBatchBytes && !runs_.empty()) {
    std::ranges::pop_heap(runs_, Run::is_later);
    Run& run = *runs_.back();
    text.append(run.text()).push_back('\n');
    origins.push_back(run.header().origin);
    if (run.advance()) {
      std::ranges::push_heap(runs_, Run::is_later);
    } else {
      runs_.pop_back();
    }
  }
}

}  // namespace weir
