#include "sinks/spool.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <limits>

#include "io/log.h"
#include "sinks/spool_format.h"

namespace weir {
namespace {

/// An empty file, which says that what the spool lacks before its number is accounted for.
constexpr std::string_view kGoneExtension = ".gone";
constexpr std::uint64_t kMaxSegmentBytes = std::uint64_t{4} << 20;
/// Room comes back a segment at a time, so a small spool has small ones.
constexpr std::uint64_t kLeastSegments = 8;

/// A segment is there, but cannot be opened. That may pass, as a lack of descriptors does.
struct SegmentUnavailable : std::system_error {
  using std::system_error::system_error;
};

}  // namespace

Spool::Spool(std::filesystem::path folder, std::uint64_t max_bytes, const Known& known)
    : folder_(std::move(folder)),
      max_bytes_(max_bytes),
      start_(known.delivered),
      end_(std::max(known.delivered, known.secured.value_or(0))) {
  if (!folder_.empty() && std::filesystem::exists(folder_)) adopt(known);
  if (!folder_.empty() && known.is_needed) account_for_gaps(known);
}

void Spool::account_for_gaps(const Known& known) {
  if (!known.secured) {
    remove_marks(std::numeric_limits<SinkPosition>::max());
    if (!waiting_.empty()) start_ = waiting_.front().position;
  }
  remove_marks(start_);
  SinkPosition reached = start_;
  if (std::filesystem::exists(folder_)) {
    for (const SinkPosition mark : numbers_in(folder_, kGoneExtension)) reached = mark;
  }
  std::uint64_t lacking = 0;
  SinkPosition last_gap_end = 0;
  const auto reach = [&](SinkPosition position, SinkPosition end) {
    if (position > reached) lacking += (last_gap_end = position) - reached;
    reached = std::max(reached, end);
  };
  for (const Segment& segment : waiting_) reach(segment.position, segment.end);
  reach(end_, end_);
  if (lacking == 0) return;
  // With no notes to go by, the numbers only give the order.
  if (!known.secured) return mark_gone(last_gap_end);
  throw std::runtime_error(fmt::format(
      "the spool {} lacks {} bytes of records that were not delivered: a file is missing or cut short; "
      "restore it, or to start without them, create the empty file {}",
      folder_.string(), lacking, numbered_path(folder_, last_gap_end, kGoneExtension).string()));
}

void Spool::mark_gone(SinkPosition end) const {
  const File mark(numbered_path(folder_, end, kGoneExtension), O_WRONLY | O_CREAT);
  sync_path(folder_);
  remove_marks(end - 1);
}

void Spool::remove_marks(SinkPosition last) const {
  if (!std::filesystem::exists(folder_)) return;
  for (const SinkPosition mark : numbers_in(folder_, kGoneExtension)) {
    if (mark <= last) std::filesystem::remove(numbered_path(folder_, mark, kGoneExtension));
  }
}

std::filesystem::path Spool::path_of(SinkPosition position) const {
  return numbered_path(folder_, position, kSpoolExtension);
}

Spool::Segment Spool::check(std::uint64_t number) const {
  const std::filesystem::path path = path_of(number);
  const std::uint64_t size = std::filesystem::file_size(path);
  SegmentContent content;
  try {
    content = read_spool_segment(read({.position = number, .bytes = size}));
  } catch (const SegmentUnavailable&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("the spool file {} {}; to start without its records, move it away",
                                         path.string(), error.what()));
  }
  if (content.whole_bytes < size) {
    log_error(fmt::format("the spool file {} is cut short; its last {} bytes cannot be used", path.string(),
                          size - content.whole_bytes));
  }
  Segment segment{
      .position = number, .end = number, .bytes = content.whole_bytes, .records = content.records};
  for (const SinkBatch& batch : content.batches) segment.end += batch.lines.size();
  return segment;
}

void Spool::adopt(const Known& known) {
  remove_drafts(folder_);
  std::vector<std::uint64_t> numbers;
  for (const std::uint64_t number : numbers_in(folder_, kSpoolExtension)) {
    Segment segment = known.secured && number >= *known.secured ? Segment{} : check(number);
    if (segment.records == 0 || segment.end <= start_) {
      std::filesystem::remove(path_of(number));
      continue;
    }
    if (segment.position < start_) {
      segment.records = 0;
      for (const QueuedBatch& queued : undelivered(segment)) segment.records += queued.batch->records;
    }
    // Any rising numbers give the order. They become positions here.
    if (!waiting_.empty() && number < waiting_.back().end) {
      segment.position = waiting_.back().end;
      segment.end += segment.position - number;
    }
    numbers.push_back(number);
    waiting_.push_back(segment);
    bytes_ += segment.bytes;
    records_ += segment.records;
    end_ = std::max(end_, segment.end);
  }
  for (std::size_t i = numbers.size(); i-- > 0;) {
    if (numbers[i] == waiting_[i].position) continue;
    std::filesystem::rename(path_of(numbers[i]), path_of(waiting_[i].position));
    sync_path(folder_);
  }
}

void Spool::append(const QueuedBatch& queued) {
  const bool starts_segment =
      !last_is_open_ || queued.position != end_ ||
      waiting_.back().bytes >= std::min(kMaxSegmentBytes, max_bytes_ / kLeastSegments);
  std::string bytes(starts_segment ? kSegmentStart : "");
  write_spool_frame(queued.batch->lines, queued.batch->read_at, bytes);

  Segment segment = starts_segment ? Segment{queued.position} : waiting_.back();
  last_is_open_ = false;  // After a failure, the next try starts afresh.
  if (outlives_the_process()) {
    append_to_file(segment, bytes);
  } else {
    if (!temporary_) temporary_ = std::make_unique<TemporaryFile>();
    if (starts_segment) segment.offset = temporary_->size();
    temporary_->append(bytes);
  }
  last_is_open_ = true;
  Segment& last = starts_segment ? waiting_.emplace_back(segment) : waiting_.back();
  last.end = end_ = queued.end();
  last.bytes += bytes.size();
  last.records += queued.batch->records;
  last.logged_at = queued.logged_at;
  bytes_ += bytes.size();
  records_ += queued.batch->records;
}

void Spool::append_to_file(const Segment& segment, std::string_view bytes) {
  try {
    if (segment.bytes == 0) {
      create_private_folder(folder_);
      last_file_ = std::make_unique<File>(path_of(segment.position), O_WRONLY | O_CREAT | O_TRUNC);
    }
    last_file_->write(bytes);
  } catch (const std::system_error&) {
    std::error_code ignored;
    std::filesystem::resize_file(path_of(segment.position), segment.bytes, ignored);
    if (segment.bytes == 0) std::filesystem::remove(path_of(segment.position), ignored);
    throw;
  }
}

void Spool::seal() {
  last_is_open_ = false;
  last_file_.reset();
}

std::string Spool::read(const Segment& segment) const {
  std::string bytes(segment.bytes, '\0');
  if (!outlives_the_process()) {
    temporary_->read_at(segment.offset, bytes);
    return bytes;
  }
  std::ifstream file(path_of(segment.position), std::ios::binary);
  if (const int error = errno; !file) {
    if (error == ENOENT) throw std::runtime_error("is missing");
    throw SegmentUnavailable(error, std::generic_category(),
                             "cannot open " + path_of(segment.position).string());
  }
  if (!file.read(bytes.data(), std::ssize(bytes))) throw std::runtime_error("cannot be read to its end");
  return bytes;
}

std::vector<QueuedBatch> Spool::undelivered(const Segment& segment) const {
  std::vector<QueuedBatch> batches;
  SinkPosition end = segment.position;
  for (SegmentContent content = read_spool_segment(read(segment)); SinkBatch& batch : content.batches) {
    const SinkPosition position = std::exchange(end, end + batch.lines.size());
    if (end <= start_) continue;
    if (position < start_) batch = SinkBatch::of(batch.lines.substr(start_ - position), batch.read_at);
    batches.push_back(
        {std::make_shared<const SinkBatch>(std::move(batch)), std::max(position, start_), segment.logged_at});
  }
  return batches;
}

std::vector<QueuedBatch> Spool::take() {
  const Segment segment = waiting_.front();
  const auto pass = [&] {
    waiting_.pop_front();
    records_ -= segment.records;
    if (waiting_.empty()) seal();
  };
  try {
    std::vector<QueuedBatch> batches = undelivered(segment);
    pass();
    taken_.push_back(segment);
    return batches;
  } catch (const SegmentUnavailable&) {
    throw;
  } catch (const std::runtime_error& error) {
    pass();
    bytes_ -= segment.bytes;
    const std::filesystem::path path = path_of(segment.position);
    if (outlives_the_process()) {
      try_mark_gone(segment.end);
      std::error_code ignored;  // If it stays, the next start names it.
      std::filesystem::rename(path, path.string() + ".damaged", ignored);
    }
    throw std::runtime_error(fmt::format("the spool file {} {}",
                                         outlives_the_process() ? path.string() : "in TMPDIR", error.what()));
  }
}

void Spool::try_mark_gone(SinkPosition end) const {
  try {
    mark_gone(end);
  } catch (const std::system_error& error) {
    log_warning(fmt::format("the next start may find the spool incomplete: {}", error.what()));
  }
}

bool Spool::can_release(SinkPosition delivered) const {
  return std::ranges::any_of(taken_, [&](const Segment& segment) { return segment.end <= delivered; });
}

void Spool::release(SinkPosition delivered, bool is_noted) {
  if (!is_noted && can_release(delivered)) try_mark_gone(delivered);
  std::erase_if(taken_, [&](const Segment& segment) {
    if (segment.end > delivered) return false;
    bytes_ -= segment.bytes;
    std::error_code ignored;  // If it stays, the next start removes it.
    if (outlives_the_process()) {
      std::filesystem::remove(path_of(segment.position), ignored);
    } else {
      temporary_->discard(0, segment.offset + segment.bytes);
    }
    return true;
  });
  if (taken_.empty() && waiting_.empty()) temporary_.reset();
}

Spool::Segment Spool::write_copy(std::span<const QueuedBatch> batches) const {
  std::string bytes(kSegmentStart);
  for (const QueuedBatch& queued : batches)
    write_spool_frame(queued.batch->lines, queued.batch->read_at, bytes);
  create_private_folder(folder_);
  DraftFile draft(path_of(batches.front().position));
  draft.file().write(bytes);
  draft.commit();
  return {.position = batches.front().position, .end = batches.back().end(), .bytes = bytes.size()};
}

void Spool::add_copy(const Segment& segment) {
  taken_.push_back(segment);
  bytes_ += segment.bytes;
}

void Spool::sync(SinkPosition end) const {
  if (!std::filesystem::exists(folder_)) return;
  for (const SinkPosition position : numbers_in(folder_, kSpoolExtension)) {
    try {
      if (position < end) sync_path(path_of(position));
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::no_such_file_or_directory) throw;  // It has been delivered meanwhile.
    }
  }
  sync_path(folder_);
  sync_path(folder_.parent_path());
}

}  // namespace weir
