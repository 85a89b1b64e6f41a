#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <span>
#include <vector>

#include "sources/file_lines.h"

namespace weir {

/// Traces the lines of senders that come one after another back to their files. Thread-safe. It remembers the
/// last million lines, which is more than an engine has in hand.
class LineOrigins {
 public:
  /// Starts the next sender, and gives its number. If it adds nothing, it is the file of that number,
  /// unchanged.
  std::uint32_t begin_sender() {
    const std::lock_guard lock(mutex_);
    firsts_.push_back(count_);
    return static_cast<std::uint32_t>(firsts_.size() - 1);
  }

  /// Adds lines to the present sender.
  OriginListener listener() {
    return [this](std::span<const LineOrigin> origins) {
      const std::lock_guard lock(mutex_);
      recent_.append_range(origins);
      count_ += origins.size();
      while (recent_.size() > kRemembered) recent_.pop_front();
    };
  }

  /// `line` is from 1. An origin's `file` counts from its sender's number.
  LineOrigin find(std::uint32_t sender, std::uint64_t line) const {
    LineOrigin origin;
    find(sender, line, {&origin, 1});
    return origin;
  }

  /// The same for `line` and those after it.
  void find(std::uint32_t sender, std::uint64_t line, std::span<LineOrigin> origins) const {
    const std::lock_guard lock(mutex_);
    const std::uint64_t end = sender + 1 < firsts_.size() ? firsts_[sender + 1] : count_;
    for (LineOrigin& origin : origins) {
      if (firsts_[sender] == end) {
        origin = {.line = line};
      } else {
        const std::uint64_t age = count_ - (firsts_[sender] + line - 1);
        origin = age >= 1 && age <= recent_.size() ? recent_[recent_.size() - age] : LineOrigin{};
      }
      origin.file += sender;
      ++line;
    }
  }

 private:
  static constexpr std::size_t kRemembered = std::size_t{1} << 20;

  mutable std::mutex mutex_;
  std::vector<std::uint64_t> firsts_;
  std::deque<LineOrigin> recent_;
  std::uint64_t count_ = 0;
};

}  // namespace weir
