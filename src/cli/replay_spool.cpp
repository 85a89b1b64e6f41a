#include "cli/replay_spool.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "io/line_file.h"

namespace weir {

void write_all(int descriptor, std::string_view bytes, const char* what) {
  try {
    while (!bytes.empty()) bytes.remove_prefix(write_some(descriptor, bytes));
  } catch (const std::system_error& error) {
    throw std::system_error(error.code(), what);
  }
}

TemporaryFile::~TemporaryFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void TemporaryFile::append(std::string_view bytes) {
  if (descriptor_ < 0) {
    const char* const chosen = std::getenv("TMPDIR");
    const std::string folder = chosen != nullptr && *chosen != 0 ? chosen : "/tmp";
    failure_ = "cannot use a temporary file in " + folder + " (TMPDIR chooses the folder)";
    std::string path = folder + "/weir-XXXXXX";
    descriptor_ = ::mkostemp(path.data(), O_CLOEXEC);
    if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), failure_);
    ::unlink(path.c_str());
  }
  write_all(descriptor_, bytes, failure_.c_str());
  size_ += bytes.size();
}

void TemporaryFile::read_at(std::uint64_t offset, std::span<char> buffer) const {
  while (!buffer.empty()) {
    const ssize_t size = ::pread(descriptor_, buffer.data(), buffer.size(), static_cast<off_t>(offset));
    if (size <= 0) throw std::system_error(size < 0 ? errno : EIO, std::generic_category(), failure_);
    buffer = buffer.subspan(static_cast<std::size_t>(size));
    offset += static_cast<std::uint64_t>(size);
  }
}

void HeldLines::add(std::string_view lines) {
  newest_ += lines;
  if (newest_.size() < room_) return;
  oldest_.append(newest_);
  newest_.clear();
}

void HeldLines::release(const std::function<void(std::string_view)>& take) const {
  constexpr std::uint64_t kBlockBytes = std::uint64_t{1} << 20;
  std::string block;
  for (std::uint64_t offset = 0; offset < oldest_.size(); offset += kBlockBytes) {
    const std::size_t carried = block.size();
    block.resize(carried + std::min(kBlockBytes, oldest_.size() - offset));
    oldest_.read_at(offset, std::span(block).subspan(carried));
    const std::size_t whole = block.rfind('\n') + 1;
    take(std::string_view(block).substr(0, whole));
    block.erase(0, whole);
  }
  take(newest_);
}

}  // namespace weir
