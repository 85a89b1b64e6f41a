#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace weir {

/// Writes all of `bytes`. Throws std::system_error, whose message starts with `what`.
void write_all(int descriptor, std::string_view bytes, const char* what);

/// A file in $TMPDIR that has no name, and that only its owner could open. It is made at the first write.
class TemporaryFile {
 public:
  TemporaryFile() = default;
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  /// Appends all or nothing.
  void append(std::string_view bytes);
  /// Fills all of `buffer`.
  void read_at(std::uint64_t offset, std::span<char> buffer) const;
  /// Gives the disk back, where the file system can, for bytes that will not be read again.
  void discard(std::uint64_t offset, std::uint64_t bytes) const;
  std::uint64_t size() const { return size_; }

 private:
  int descriptor_ = -1;
  std::string failure_;
  std::uint64_t size_ = 0;
};

}  // namespace weir
