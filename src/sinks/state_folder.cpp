#include "sinks/state_folder.h"

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

#include "io/line_file.h"
#include "io/log.h"

namespace weir {

StateFolder::StateFolder(const std::filesystem::path& path) : spools_(path / "spool") {
  create_private_folder(path);
  create_private_folder(spools_);
  const std::filesystem::path lock = path / "lock";
  lock_ = ::open(lock.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (lock_ >= 0 && ::flock(lock_, LOCK_EX | LOCK_NB) == 0) return;
  const int error = errno;
  if (lock_ >= 0) ::close(lock_);
  if (error != EWOULDBLOCK)
    throw std::system_error(error, std::generic_category(), "cannot lock " + lock.string());
  throw std::runtime_error(
      fmt::format("another weir is using the state folder {}; give each its own 'state'", path.string()));
}

StateFolder::~StateFolder() { ::close(lock_); }

std::filesystem::path StateFolder::spool_of(std::string_view sink) const {
  std::string name = sink.empty() ? "%" : "";
  for (const unsigned char c : sink) {
    if (absl::ascii_isalnum(c) || c == '-' || c == '_') {
      name += static_cast<char>(c);
    } else {
      name += fmt::format("%{:02X}", c);
    }
  }
  return spools_ / name;
}

void StateFolder::report_orphans(std::span<const std::string> sinks) const {
  for (const auto& entry : std::filesystem::directory_iterator(spools_)) {
    const auto owns = [&](const std::string& sink) { return spool_of(sink) == entry.path(); };
    if (entry.is_directory() && !std::filesystem::is_empty(entry) && std::ranges::none_of(sinks, owns)) {
      log_warning(fmt::format("{} holds records for a sink that is not in the configuration; they stay there",
                              entry.path().string()));
    }
  }
}

}  // namespace weir
