#include "io/line_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <system_error>

namespace weir {

std::size_t write_some(int descriptor, std::string_view bytes) {
  while (true) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) return static_cast<std::size_t>(written);
    if (errno == EAGAIN) {  // Whoever shares our stdout may have made it non-blocking.
      pollfd request{.fd = descriptor, .events = POLLOUT};
      ::poll(&request, 1, -1);
    } else if (errno != EINTR) {
      throw std::system_error(errno, std::generic_category(), "cannot write");
    }
  }
}

void create_private_folder(const std::filesystem::path& path) {
  if (::mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) {
    throw std::system_error(errno, std::generic_category(), "cannot create " + path.string());
  }
}

LineFile::LineFile(const std::filesystem::path& path, Readers readers)
    : descriptor_(::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC,
                         readers == Readers::owner ? 0600 : 0666)) {
  if (descriptor_ < 0)
    throw std::system_error(errno, std::generic_category(), "cannot open " + path.string());
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) return;
  if (readers == Readers::owner && (status.st_mode & 077) != 0 && ::fchmod(descriptor_, 0600) != 0) {
    const int error = errno;
    ::close(descriptor_);
    throw std::system_error(error, std::generic_category(), "cannot make " + path.string() + " private");
  }
  char last = 0;
  torn_ = std::ifstream(path, std::ios::binary).seekg(-1, std::ios::end).get(last) && last != '\n';
}

LineFile::~LineFile() { ::close(descriptor_); }

std::size_t LineFile::append(std::string_view bytes) {
  if (torn_) write_some(descriptor_, "\n");
  torn_ = false;
  return write_some(descriptor_, bytes);
}

std::uint64_t LineFile::size() const {
  struct stat status{};
  return ::fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
}

void LineFile::sync() const {
  if (size() > 0 && ::fdatasync(descriptor_) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write");
  }
}

}  // namespace weir
