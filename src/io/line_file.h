#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace weir {

/// Writes at least one byte, waiting if it must, and gives how many. Throws std::system_error.
std::size_t write_some(int descriptor, std::string_view bytes);

/// Makes a folder that only its owner can enter, unless it exists. Throws std::system_error.
void create_private_folder(const std::filesystem::path& path);

/// A file that lines are appended to. Every member throws std::system_error.
class LineFile {
 public:
  enum class Readers : std::uint8_t { as_umask_allows, owner };

  LineFile(const std::filesystem::path& path, Readers readers);
  LineFile(const LineFile&) = delete;
  LineFile& operator=(const LineFile&) = delete;
  ~LineFile();

  /// As `write_some`. If the file ended in a torn line when it was opened, that line is ended first.
  std::size_t append(std::string_view bytes);
  /// 0 for a device or a pipe.
  std::uint64_t size() const;
  /// Waits until what was appended is on the disk.
  void sync() const;

 private:
  int descriptor_;
  bool torn_ = false;
};

}  // namespace weir
