#include "sinks/spool.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <set>

#include "io/log.h"
#include "sinks/spool_format.h"

namespace weir {
namespace {

constexpr std::uint64_t kMaxSegmentBytes = std::uint64_t{4} << 20;
/// Room comes back a segment at a time, so a small spool has small ones.
constexpr std::uint64_t kLeastSegments = 8;

void append_whole(LineFile& file, std::string_view bytes) {
  while (!bytes.empty()) bytes.remove_prefix(file.append(bytes));
}

void sync_path(const std::filesystem::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int error = descriptor < 0 || ::fsync(descriptor) != 0 ? errno : 0;
  if (descriptor >= 0) ::close(descriptor);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot sync " + path.string());
}

}  // namespace

Spool::Spool(std::filesystem::path folder, std::uint64_t max_bytes)
    : folder_(std::move(folder)), max_bytes_(max_bytes) {
  if (folder_.empty() || !std::filesystem::exists(folder_)) return;
  std::set<std::uint64_t> numbers;
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    const std::string name = entry.path().filename();
    std::uint64_t number = 0;
    std::from_chars(name.data(), name.data() + name.size(), number);
    if (entry.path() == path_of(number)) numbers.insert(number);
  }
  for (const std::uint64_t number : numbers) adopt(number);
}

std::filesystem::path Spool::path_of(std::uint64_t number) const {
  return folder_ / fmt::format("{:012}.spool", number);
}

void Spool::adopt(std::uint64_t number) {
  const std::filesystem::path path = path_of(number);
  const std::uint64_t size = std::filesystem::file_size(path);
  SegmentContent content;
  try {
    content = read_spool_segment(read({number, size}));
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("the spool file {} {}; to start without its records, move it away",
                                         path.string(), error.what()));
  }
  if (content.whole_bytes < size) {
    log_error(fmt::format("the spool file {} is cut short, as by a crash; its last {} bytes are dropped",
                          path.string(), size - content.whole_bytes));
    std::filesystem::resize_file(path, content.whole_bytes);
  }
  if (content.records == 0) {
    std::filesystem::remove(path);
    return;
  }
  waiting_.push_back({number, content.whole_bytes, content.records});
  bytes_ += content.whole_bytes;
  records_ += content.records;
  next_number_ = number + 1;
}

void Spool::append(const SinkBatch& batch) {
  const bool starts_segment =
      !last_is_open_ || waiting_.back().bytes >= std::min(kMaxSegmentBytes, max_bytes_ / kLeastSegments);
  std::string bytes(starts_segment ? kSegmentStart : "");
  write_spool_frame(batch.lines, batch.read_at, bytes);

  Segment segment = starts_segment ? Segment{next_number_} : waiting_.back();
  last_is_open_ = false;  // After a failure, the next try starts afresh.
  if (outlives_the_process()) {
    append_to_file(segment, bytes);
  } else {
    if (!temporary_) temporary_ = std::make_unique<TemporaryFile>();
    if (starts_segment) segment.place = temporary_->size();
    temporary_->append(bytes);
  }
  last_is_open_ = true;
  if (starts_segment) {
    waiting_.push_back(segment);
    ++next_number_;
  }
  waiting_.back().bytes += bytes.size();
  waiting_.back().records += batch.records;
  bytes_ += bytes.size();
  records_ += batch.records;
}

void Spool::append_to_file(const Segment& segment, std::string_view bytes) {
  try {
    if (segment.bytes == 0) {
      create_private_folder(folder_);
      last_file_ = std::make_unique<LineFile>(path_of(segment.place), LineFile::Readers::owner);
    }
    append_whole(*last_file_, bytes);
  } catch (const std::system_error&) {
    std::error_code ignored;
    std::filesystem::resize_file(path_of(segment.place), segment.bytes, ignored);
    if (segment.bytes == 0) std::filesystem::remove(path_of(segment.place), ignored);
    throw;
  }
}

std::string Spool::read(const Segment& segment) const {
  std::string bytes(segment.bytes, '\0');
  if (!outlives_the_process()) {
    temporary_->read_at(segment.place, bytes);
    return bytes;
  }
  std::ifstream file(path_of(segment.place), std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot be opened");
  if (!file.read(bytes.data(), std::ssize(bytes))) throw std::runtime_error("cannot be read to its end");
  return bytes;
}

std::vector<SinkBatch> Spool::take() {
  const Segment segment = waiting_.front();
  waiting_.pop_front();
  records_ -= segment.records;
  if (waiting_.empty()) {
    last_is_open_ = false;
    last_file_.reset();
  }
  try {
    std::vector<SinkBatch> batches = read_spool_segment(read(segment)).batches;
    taken_ = segment;
    front_number_ = segment.place;
    return batches;
  } catch (const std::runtime_error& error) {
    bytes_ -= segment.bytes;
    if (outlives_the_process()) {
      std::error_code ignored;  // If it stays, the next start names it.
      std::filesystem::rename(path_of(segment.place), path_of(segment.place) += ".damaged", ignored);
    }
    throw std::runtime_error(
        fmt::format("the spool file {} {}",
                    outlives_the_process() ? path_of(segment.place).string() : "in TMPDIR", error.what()));
  }
}

void Spool::release() {
  const Segment segment = *std::exchange(taken_, std::nullopt);
  bytes_ -= segment.bytes;
  if (outlives_the_process()) {
    std::error_code ignored;  // If it stays, the next start delivers it again.
    std::filesystem::remove(path_of(segment.place), ignored);
  } else if (waiting_.empty()) {
    temporary_.reset();
  } else {
    temporary_->discard(0, segment.place + segment.bytes);
  }
}

void Spool::keep(std::string_view frames) {
  if (!frames.empty()) {
    create_private_folder(folder_);
    const std::filesystem::path draft = folder_ / "draft";
    std::filesystem::remove(draft);
    LineFile file(draft, LineFile::Readers::owner);
    append_whole(file, kSegmentStart);
    append_whole(file, frames);
    file.sync();
    std::filesystem::rename(draft, path_of(front_number_));
  }
  for (const Segment& segment : waiting_) sync_path(path_of(segment.place));
  sync_path(folder_);
  sync_path(folder_.parent_path());
}

}  // namespace weir
