#include "io/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace weir {
namespace {

[[noreturn]] void fail_to(std::string_view verb, const std::filesystem::path& path) {
  const int error = errno;
  throw std::system_error(error, std::generic_category(), fmt::format("cannot {} {}", verb, path.string()));
}

/// An inode's number is soon used again, so its time of birth counts too where it is known.
std::uint64_t identity_at(int descriptor, const char* path) {
  struct statx status{};
  if (::statx(descriptor, path, AT_EMPTY_PATH, STATX_TYPE | STATX_INO | STATX_BTIME, &status) != 0 ||
      !S_ISREG(status.stx_mode))
    return 0;
  if ((status.stx_mask & STATX_BTIME) == 0) status.stx_btime = {};
  const std::array<std::uint64_t, 3> words{
      status.stx_ino, static_cast<std::uint64_t>(status.stx_btime.tv_sec), status.stx_btime.tv_nsec};
  return XXH3_64bits(words.data(), sizeof words) | 1;
}

}  // namespace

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

void write_all(int descriptor, std::string_view bytes, const char* what) {
  try {
    while (!bytes.empty()) bytes.remove_prefix(write_some(descriptor, bytes));
  } catch (const std::system_error& error) {
    throw std::system_error(error.code(), what);
  }
}

bool is_out_of_room(const std::system_error& error) {
  const int code = error.code().value();
  return code == ENOSPC || code == EDQUOT || code == EFBIG;
}

void create_private_folder(const std::filesystem::path& path) {
  if (::mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) fail_to("create", path);
}

void sync_path(const std::filesystem::path& path) {
  const File file(path, O_RDONLY);
  // Some file systems cannot sync a folder, and have no need to.
  if (::fsync(file.descriptor()) != 0 && errno != EINVAL) fail_to("sync", path);
}

void sync_name(const std::filesystem::path& path) {
  const std::filesystem::path folder = folder_of(std::filesystem::weakly_canonical(path));
  if (::access(folder.c_str(), R_OK) == 0) sync_path(folder);
}

std::filesystem::path folder_of(const std::filesystem::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

std::uint64_t identity_of(const std::filesystem::path& path) { return identity_at(AT_FDCWD, path.c_str()); }

File::File(std::filesystem::path path, int flags, unsigned mode)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, mode)) {
  if (descriptor_ < 0) fail_to("open", path_);
}

File::~File() { ::close(descriptor_); }

std::uint64_t File::identity() const { return identity_at(descriptor_, ""); }

std::uint64_t File::size() const {
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0) fail_to("examine", path_);
  return S_ISREG(status.st_mode) ? status.st_size : 0;
}

std::size_t File::read_at(std::uint64_t offset, std::span<char> buffer) const {
  std::size_t filled = 0;
  while (filled < buffer.size()) {
    const ssize_t size =
        ::pread(descriptor_, &buffer[filled], buffer.size() - filled, static_cast<off_t>(offset + filled));
    if (size < 0) fail_to("read", path_);
    if (size == 0) break;
    filled += static_cast<std::size_t>(size);
  }
  return filled;
}

std::size_t File::write_some(std::string_view bytes) const {
  try {
    return weir::write_some(descriptor_, bytes);
  } catch (const std::system_error& error) {
    throw std::system_error(error.code(), "cannot write " + path_.string());
  }
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) bytes.remove_prefix(write_some(bytes));
}

void File::truncate(std::uint64_t size) const {
  if (::ftruncate(descriptor_, static_cast<off_t>(size)) != 0) fail_to("shorten", path_);
}

void File::sync() const {
  if (::fdatasync(descriptor_) != 0) fail_to("sync", path_);
}

DraftFile::DraftFile(const std::filesystem::path& path)
    : path_(path), file_(std::filesystem::path(path) += kExtension, O_WRONLY | O_CREAT | O_TRUNC) {}

DraftFile::~DraftFile() { ::unlink(file_.path().c_str()); }

void DraftFile::commit() {
  file_.sync();
  if (::rename(file_.path().c_str(), path_.c_str()) != 0) fail_to("create", path_);
  sync_path(folder_of(path_));
}

std::filesystem::path numbered_path(const std::filesystem::path& folder, std::uint64_t number,
                                    std::string_view extension) {
  return folder / fmt::format("{:012}{}", number, extension);
}

std::vector<std::uint64_t> numbers_in(const std::filesystem::path& folder, std::string_view extension) {
  std::vector<std::uint64_t> numbers;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    std::uint64_t number = 0;
    std::from_chars(name.data(), name.data() + name.size(), number);
    if (entry.path() == numbered_path(folder, number, extension)) numbers.push_back(number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

void remove_gently(const std::filesystem::path& path) {
  constexpr std::uint64_t kStep = std::uint64_t{8} << 20;
  try {
    const File file(path, O_WRONLY | O_NOFOLLOW);
    // Under another name it is someone's copy.
    const bool is_only_name = std::filesystem::hard_link_count(path) == 1;
    std::filesystem::remove(path);
    for (std::uint64_t size = file.size(); is_only_name && size > kStep;) {
      file.truncate(size -= kStep);
      file.sync();
    }
  } catch (const std::system_error&) {
    std::filesystem::remove(path);  // Only the gentleness is lost.
  }
}

void remove_drafts(const std::filesystem::path& folder) {
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == DraftFile::kExtension) std::filesystem::remove(entry.path());
  }
}

}  // namespace weir
