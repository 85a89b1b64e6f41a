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
  if (rest.size() >= sizeof(Pages) / 8) {
    const std::size_t to_next_page = -size_ % alignof(Pages);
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
  if (!pages_) pages_ = std::make_unique<Pages>();
  std::size_t written = 0;
  try {
    while (const std::size_t whole_pages = (bytes.size() - written) / alignof(Pages) * alignof(Pages)) {
      const std::size_t size =
          bytes.copy(pages_->bytes.data(), std::min(whole_pages, sizeof(Pages)), written);
      written += uncached_->write_some({pages_->bytes.data(), size});
    }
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
  // Only a recovery reads it. Pages that are used again cost a fraction of fresh ones, and evict nothing.
  constexpr std::uint64_t kStep = std::uint64_t{2} << 20;
  const std::uint64_t start = synced_.exchange(size) / kStep * kStep;
  if (const std::uint64_t end = size / kStep * kStep; end > start)
    ::posix_fadvise(file_->descriptor(), static_cast<off_t>(start), static_cast<off_t>(end - start),
                    POSIX_FADV_DONTNEED);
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
