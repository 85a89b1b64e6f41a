#pragma once

#include "io/file.h"

namespace weir {

/// A file that lines are appended to. Every member throws std::system_error.
class LineFile {
 public:
  enum class Readers : std::uint8_t { as_umask_allows, owner };

  LineFile(const std::filesystem::path& path, Readers readers);

  const File& file() const { return file_; }
  /// As `write_some`. If the file ended in a torn line when it was opened, that line is ended first.
  std::size_t append(std::string_view bytes);

 private:
  File file_;
  bool torn_ = false;
};

}  // namespace weir
