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
      file_(open()),
      size_(end.offset) {
  if (file_->size() > end.offset) file_->truncate(end.offset);
  sync();
}

std::unique_ptr<File> LogFile::open() const {
  return std::make_unique<File>(numbered_path(folder_, number_, kLogFiles.extension), O_WRONLY | O_APPEND);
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
  for (std::string_view rest(block.data(), block.size()); !rest.empty();)
    persist([&] { rest.remove_prefix(file_->write_some(rest)); });
  size_ += block.size();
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
  file_ = open();
  synced_ = size_ = kLogFiles.first_line.size();
}

}  // namespace weir
