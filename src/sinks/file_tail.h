#pragma once

#include <fstream>
#include <memory>

#include "io/file.h"
#include "sinks/sink.h"

namespace weir {

/// What follows a mark in a file. After a crash it has the first of the lines that wait, perhaps with other
/// programs' lines between them and a torn one at the end.
class FileTail {
 public:
  /// Looks for the marked file at `path`, beside it and one folder down. Failing that, the file at `path` may
  /// be a copy of it. Null if there is none. Throws std::system_error.
  static std::unique_ptr<FileTail> find(const std::filesystem::path& path, FileMark mark);

  FileTail(const std::filesystem::path& path, FileMark mark);

  /// Whether this is the very file that was marked.
  bool is_original() const { return file_.identity() == mark_.file; }
  FileMark mark() const { return mark_; }
  /// Gives the bytes at the start of `lines` that the file has, once it has completed a torn line. After 0,
  /// it has no more. Throws std::system_error.
  std::size_t skip(std::string_view lines);

 private:
  bool mend(std::string_view start, std::string_view line);

  File file_;
  std::ifstream stream_;  ///< Of the same file, whatever it is called by the time that it is read.
  FileMark mark_;
};

}  // namespace weir
