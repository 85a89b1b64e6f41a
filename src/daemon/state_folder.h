#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "io/file.h"

namespace weir {

/// The folder for what outlives the process. While this lives, no other daemon can use it.
class StateFolder {
 public:
  /// Makes it if need be. Throws std::runtime_error.
  explicit StateFolder(const std::filesystem::path& path);

  static std::filesystem::path store_in(const std::filesystem::path& path) { return path / "store"; }
  std::filesystem::path spool_of(std::string_view sink) const;
  /// Logs each spool that holds records and belongs to none of these sinks.
  void report_orphans(std::span<const std::string> sinks) const;

 private:
  std::filesystem::path spools_;
  File lock_;
};

}  // namespace weir
