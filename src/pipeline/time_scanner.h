#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "weir/rules.h"
#include "weir/time.h"

namespace weir {

/// Tells where each line of a file belongs in time order, for sorting it. One for each thread.
class TimeScanner {
 public:
  struct Line {
    std::string_view text;     ///< Without its line end.
    std::uint32_t number = 0;  ///< From 0 in its block, with blank lines counted.
    /// kNoTime if it has none, as with a bad line: it then follows the newest line before it in its file,
    /// or else comes first.
    Time time = kNoTime;
  };

  struct Scan {
    std::span<const Line> lines;  ///< Those that are not blank. Valid until the next scan.
    std::uint32_t all_lines = 0;
  };

  explicit TimeScanner(const Rules& rules);
  ~TimeScanner();

  /// `block` ends with a newline, and kBlockPadding readable bytes follow it.
  Scan scan(std::string_view block);

 private:
  class Visitor;
  std::unique_ptr<Visitor> visitor_;
};

}  // namespace weir
