#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "io/file.h"

namespace weir {

/// A file in $TMPDIR that has no name, and that only its owner could open. It is made at the first write.
class TemporaryFile {
 public:
  /// Appends all or nothing.
  void append(std::string_view bytes);
  /// Fills all of `buffer`.
  void read_at(std::uint64_t offset, std::span<char> buffer) const;
  /// Gives the disk back, where the file system can, for bytes that will not be read again.
  void discard(std::uint64_t offset, std::uint64_t bytes) const;
  std::uint64_t size() const { return size_; }

 private:
  std::optional<File> file_;
  std::uint64_t size_ = 0;
};

}  // namespace weir
