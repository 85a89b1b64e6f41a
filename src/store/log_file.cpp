#include "store/log_file.h"

#include <fcntl.h>

#include <array>

namespace weir {

void LogFile::create(const std::filesystem::path& folder, std::uint64_t number) {
  DraftFile draft(numbered_path(folder, number, kLogFiles.extension));
  draft.file().write(kLogFiles.first_line);
  draft.commit();
}

LogFile::LogFile(std::filesystem::path folder, BlockPlace end, Retry retry)
    : folder_(std::move(folder)),
      number_(end.file_number),
      retry_(std::move(retry)),
      size_(end.offset),
      synced_(end.offset) {
  open();
  if (file_->size() > end.offset) file_->truncate(end.offset);
  file_->sync();
}

void LogFile::open() {
  file_ = std::make_unique<File>(numbered_path(folder_, number_, kLogFiles.extension), O_WRONLY | O_APPEND);
  uncached_ = std::make_unique<File>(file_->path(), O_WRONLY | O_APPEND);
  ::fcntl(uncached_->descriptor(), F_SETFL, O_APPEND | O_DIRECT);  // If it is refused, writes only cost more.
}

void LogFile::persist(const std::function<void()>& step) const {
  while (true) {
    try {
      return step();
    } catch (const std::system_error& error) {
      if (!is_out_of_room(error) || !retry_(error)) throw;
    }
  }
}

void LogFile::append(std::span<char> block) { write(block, synced_); }

void LogFile::write(std::span<char> block, std::uint64_t synced) {
  seal_block(block, {number_, size_}, synced);
  std::string_view rest(block.data(), block.size());
  constexpr std::size_t kLeastUncached = std::size_t{256} << 10;
  if (rest.size() >= kLeastUncached &&
      (reinterpret_cast<std::uintptr_t>(rest.data()) - size_) % kPageBytes == 0) {
    const std::size_t to_next_page = -size_ % kPageBytes;
    write_cached(rest.substr(0, to_next_page));
    rest.remove_prefix(to_next_page);
    rest.remove_prefix(write_uncached(rest));
  }
  write_cached(rest);
  size_ += block.size();
}

void LogFile::write_cached(std::string_view bytes) {
  while (!bytes.empty()) persist([&] { bytes.remove_prefix(file_->write_some(bytes)); });
}

// Through the page cache, a flood of input costs a third as much again as running the rules on it.
std::size_t LogFile::write_uncached(std::string_view bytes) {
  std::size_t written = 0;
  try {
    while (const std::size_t whole_pages = (bytes.size() - written) / kPageBytes * kPageBytes)
      written += uncached_->write_some(bytes.substr(written, whole_pages));
  } catch (const std::system_error& error) {
    // Lack of room may cut it to a size that is not aligned. A plain write then says what is wrong.
    if (!is_out_of_room(error) && error.code() != std::errc::invalid_argument) throw;
  }
  return written;
}

// It is never tried again: the kernel may have dropped what it failed to write.
void LogFile::sync() {
  const std::uint64_t size = size_;
  file_->sync();
  synced_ = size;
}

// In this order, a complete file always has a next, and only a complete file has a next with blocks.
void LogFile::turn() {
  sync();
  persist([this] { create(folder_, number_ + 1); });
  std::array<char, kBlockHeadBytes> last{};
  write(last, kWholeFile);
  sync();
  ++number_;
  open();
  synced_ = size_ = kLogFiles.first_line.size();
}

}  // namespace weir
