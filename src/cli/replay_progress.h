#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>

#include "weir/engine.h"

namespace weir {

/// One line on stderr that tells how far a long replay has come, if stderr is a terminal. Thread-safe.
class ReplayProgress {
 public:
  explicit ReplayProgress(bool wanted);
  ~ReplayProgress() { clear(); }

  /// `total_bytes` is 0 if it is unknown.
  void begin(const char* activity, std::uint64_t total_bytes);
  /// The same reader, whose bytes count as progress.
  Engine::Reader watch(Engine::Reader reader);
  /// Removes the line, to make way for other text.
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  void advance(std::size_t bytes);

  const bool enabled_;
  std::mutex mutex_;
  Clock::time_point next_ = Clock::now() + std::chrono::seconds(1);
  const char* activity_ = "";
  std::uint64_t total_bytes_ = 0;
  std::uint64_t done_bytes_ = 0;
  bool shown_ = false;
};

}  // namespace weir
