#include "io/temporary_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "io/file.h"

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
    descriptor_ = ::mkostemp(path.data(), O_CLOEXEC | O_APPEND);
    if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), failure_);
    ::unlink(path.c_str());
  }
  try {
    write_all(descriptor_, bytes, failure_.c_str());
  } catch (const std::system_error&) {
    if (::ftruncate(descriptor_, static_cast<off_t>(size_)) != 0) size_ = ::lseek(descriptor_, 0, SEEK_END);
    throw;
  }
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

void TemporaryFile::discard(std::uint64_t offset, std::uint64_t bytes) const {
  ::fallocate(descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
              static_cast<off_t>(bytes));
}

}  // namespace weir
