#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "io/temporary_file.h"

namespace weir {

/// Lines that are kept until it is known that they stand: in memory up to a bound, and then on disk.
class HeldLines {
 public:
  explicit HeldLines(std::size_t memory_bytes) : room_(memory_bytes) {}

  void add(std::string_view lines);
  /// Gives all of them, in order and only once, whole lines at a time.
  void release(const std::function<void(std::string_view)>& take) const;

 private:
  std::size_t room_;
  TemporaryFile oldest_;
  std::string newest_;
};

}  // namespace weir
