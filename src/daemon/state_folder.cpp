#include "daemon/state_folder.h"

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <thread>

#include "io/file.h"
#include "io/log.h"
#include "sinks/spool.h"

namespace weir {
namespace {

std::filesystem::path made(const std::filesystem::path& folder) {
  create_private_folder(folder);
  return folder;
}

}  // namespace

StateFolder::StateFolder(const std::filesystem::path& path)
    : spools_(made(made(path) / "spool")), lock_(path / "lock", O_RDWR | O_CREAT) {
  // A daemon that was killed, or the child that it had just forked, may take a moment to go.
  for (int tries = 0; ::flock(lock_.descriptor(), LOCK_EX | LOCK_NB) != 0; ++tries) {
    const int error = errno;
    if (error != EWOULDBLOCK)
      throw std::system_error(error, std::generic_category(), "cannot lock " + lock_.path().string());
    if (tries == 50) {
      throw std::runtime_error(
          fmt::format("another weir is using the state folder {}; give each its own 'state'", path.string()));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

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
    if (entry.is_directory() && !numbers_in(entry, kSpoolExtension).empty() &&
        std::ranges::none_of(sinks, owns)) {
      log_warning(fmt::format("{} holds records for a sink that is not in the configuration; they stay there",
                              entry.path().string()));
    }
  }
}

}  // namespace weir
