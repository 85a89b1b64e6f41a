#include "io/temporary_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>

namespace weir {

void TemporaryFile::append(std::string_view bytes) {
  if (!file_) {
    const char* const chosen = std::getenv("TMPDIR");
    const std::string folder = chosen != nullptr && *chosen != 0 ? chosen : "/tmp";
    const std::string name = "a temporary file in " + folder + " (TMPDIR chooses the folder)";
    std::string path = folder + "/weir-XXXXXX";
    const int descriptor = ::mkostemp(path.data(), O_CLOEXEC | O_APPEND);
    if (const int error = errno; descriptor < 0)
      throw std::system_error(error, std::generic_category(), "cannot create " + name);
    ::unlink(path.c_str());
    file_.emplace(descriptor, name);
  }
  try {
    file_->write(bytes);
  } catch (const std::system_error&) {
    if (::ftruncate(file_->descriptor(), static_cast<off_t>(size_)) != 0) size_ = file_->size();
    throw;
  }
  size_ += bytes.size();
}

void TemporaryFile::read_at(std::uint64_t offset, std::span<char> buffer) const {
  if (file_->read_at(offset, buffer) < buffer.size())
    throw std::system_error(std::make_error_code(std::errc::io_error),
                            "cannot read " + file_->path().string());
}

void TemporaryFile::discard(std::uint64_t offset, std::uint64_t bytes) const {
  ::fallocate(file_->descriptor(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
              static_cast<off_t>(bytes));
}

}  // namespace weir
