#include "cli/replay_progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <iostream>
#include <utility>

#include "cli/wording.h"

namespace weir {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";

}  // namespace

ReplayProgress::ReplayProgress(bool wanted) : enabled_(wanted && ::isatty(STDERR_FILENO) != 0) {}

void ReplayProgress::begin(const char* activity, std::uint64_t total_bytes) {
  const std::lock_guard lock(mutex_);
  activity_ = activity;
  total_bytes_ = total_bytes;
  done_bytes_ = 0;
}

Engine::Reader ReplayProgress::watch(Engine::Reader reader) {
  if (!enabled_) return reader;
  return [this, reader = std::move(reader)](std::span<char> buffer) {
    const std::size_t size = reader(buffer);
    advance(size);
    return size;
  };
}

void ReplayProgress::clear() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(shown_, false)) std::cerr << kEraseLine;
}

void ReplayProgress::advance(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  done_bytes_ += bytes;
  if (Clock::now() < next_) return;
  next_ = Clock::now() + std::chrono::milliseconds(200);
  std::string line = fmt::format("{}{} {} MiB", kEraseLine, activity_, grouped(done_bytes_ >> 20));
  if (total_bytes_ >= done_bytes_ && total_bytes_ != 0)
    line += fmt::format(" of {} ({}%)", grouped(total_bytes_ >> 20), done_bytes_ * 100 / total_bytes_);
  std::cerr << line;
  shown_ = true;
}

}  // namespace weir
