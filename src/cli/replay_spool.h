#pragma once

#include <cstdint>
#include <functional>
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

  void append(std::string_view bytes);
  /// Fills all of `buffer`.
  void read_at(std::uint64_t offset, std::span<char> buffer) const;
  std::uint64_t size() const { return size_; }

 private:
  int descriptor_ = -1;
  std::string failure_;
  std::uint64_t size_ = 0;
};

/// Lines that are kept until it is known that they stand: in memory up to a bound, and then on disk.
class HeldLines {
 public:
  explicit HeldLines(std::size_t memory_bytes) : room_(memory_bytes) {}

  void add(std::string_view lines);
  /// Gives all of them, in order, whole lines at a time.
  void release(const std::function<void(std::string_view)>& take) const;

 private:
  std::size_t room_;
  TemporaryFile oldest_;
  std::string newest_;
};

}  // namespace weir
