// A file layer to load with LD_PRELOAD. It counts the writes, syncs and renames below $WEIR_DISK, makes
// number $WEIR_FAULT_AT go wrong as $WEIR_FAULT says, and keeps in $WEIR_SHADOW what a loss of power would
// leave.
//
//   error   that call fails, a write half way through
//   full    so does every write from there on, until the file `struck` is removed from the shadow
//   power   the process is killed there
//
// The shadow has `count`, with a byte for each call, and by inode: `link-N`, the file itself; `data-N`, its
// content at its last sync; and `names-N`, the inodes and names in a folder at its last sync.

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <string>
#include <utility>

namespace {

namespace fs = std::filesystem;

std::mutex one_at_a_time;

std::string setting(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path in_shadow(const std::string& name) { return fs::path(setting("WEIR_SHADOW")) / name; }

fs::path path_of(int descriptor) {
  std::error_code none;
  return fs::read_symlink("/proc/self/fd/" + std::to_string(descriptor), none);
}

bool is_watched(const fs::path& path) { return path.string().starts_with(setting("WEIR_DISK")); }

/// Counts a call, and gives the error that it must fail with, or 0.
int fault(bool is_write) {
  std::ofstream(in_shadow("count"), std::ios::app) << '.';
  const std::string kind = setting("WEIR_FAULT");
  if (std::to_string(fs::file_size(in_shadow("count"))) == setting("WEIR_FAULT_AT")) {
    std::ofstream(in_shadow("struck")) << kind;
    if (kind == "power") std::raise(SIGKILL);
    if (kind == "error") return EIO;
  }
  return kind == "full" && is_write && fs::exists(in_shadow("struck")) ? ENOSPC : 0;
}

/// A link also keeps the inode's number from being used again.
std::string hold(const fs::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return "0";
  std::string inode = std::to_string(status.st_ino);
  std::error_code exists;
  fs::create_hard_link(path, in_shadow("link-" + inode), exists);
  return inode;
}

void note_sync(const fs::path& path) {
  const std::string inode = hold(path);
  if (!fs::is_directory(path)) {
    std::ofstream(in_shadow("new")) << std::ifstream(path).rdbuf();
  } else {
    std::ofstream names(in_shadow("new"));
    for (const auto& entry : fs::directory_iterator(path))
      names << hold(entry.path()) << ' ' << entry.path().filename().string() << '\n';
  }
  fs::rename(in_shadow("new"), in_shadow((fs::is_directory(path) ? "names-" : "data-") + inode));
}

int fail(int error) {
  errno = error;
  return -1;
}

/// The real disk plays no part, so a sync need not wait for it.
int sync_descriptor(int descriptor) {
  const fs::path path = path_of(descriptor);
  if (!is_watched(path)) return 0;
  const std::scoped_lock lock(one_at_a_time);
  if (const int error = fault(false)) return fail(error);
  note_sync(path);
  return 0;
}

}  // namespace

extern "C" {

ssize_t write(int descriptor, const void* bytes, size_t size) {
  static thread_local int owed = 0;
  if (!is_watched(path_of(descriptor))) return ::syscall(SYS_write, descriptor, bytes, size);
  if (owed != 0) return fail(std::exchange(owed, 0));
  const std::scoped_lock lock(one_at_a_time);
  const bool was_struck = fs::exists(in_shadow("struck"));
  if (const int error = fault(true)) {
    if (was_struck || size < 2) return fail(error);
    owed = error;
    size /= 2;
  }
  return ::syscall(SYS_write, descriptor, bytes, size);
}

int fsync(int descriptor) { return sync_descriptor(descriptor); }

int fdatasync(int descriptor) { return sync_descriptor(descriptor); }

int rename(const char* from, const char* to) noexcept {
  if (!is_watched(fs::absolute(from))) return ::renameat(AT_FDCWD, from, AT_FDCWD, to);
  const std::scoped_lock lock(one_at_a_time);
  if (const int error = fault(false)) return fail(error);
  return ::renameat(AT_FDCWD, from, AT_FDCWD, to);
}
}
