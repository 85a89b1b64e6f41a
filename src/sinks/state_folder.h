#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace weir {

/// The folder for what outlives the process. While this lives, no other daemon can use it.
class StateFolder {
 public:
  /// Makes it if need be. Throws std::runtime_error.
  explicit StateFolder(const std::filesystem::path& path);
  StateFolder(const StateFolder&) = delete;
  StateFolder& operator=(const StateFolder&) = delete;
  ~StateFolder();

  std::filesystem::path spool_of(std::string_view sink) const;
  /// Logs each spool that holds records and belongs to none of these sinks.
  void report_orphans(std::span<const std::string> sinks) const;

 private:
  std::filesystem::path spools_;
  int lock_ = -1;
};

}  // namespace weir
