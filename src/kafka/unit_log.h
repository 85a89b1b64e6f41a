#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "pipeline/snapshots.h"

namespace weir {

/// Collects what a unit's engine is given between commits, for as long as that is cheaper to store than a
/// snapshot. Thread-safe.
class UnitLog final : public InputLog {
 public:
  struct Entries {
    std::string blocks;
    std::uint64_t count = 0;
  };

  void append(std::string_view head, std::string_view text) override {
    const std::scoped_lock lock(mutex_);
    if (!entries_) return;
    const std::size_t size = entries_->blocks.size() + head.size() + text.size();
    if (size > room_) return entries_.reset();
    // Growing step by step would copy it all again, into fresh pages. Those never written cost nothing.
    constexpr std::size_t kFloodBytes = std::size_t{1} << 20;
    if (size > kFloodBytes) entries_->blocks.reserve(room_ + sizeof(std::uint64_t));
    entries_->blocks.append(block_head(head.size() + text.size())).append(head).append(text);
    ++entries_->count;
  }

  void cut() override {
    const std::scoped_lock lock(mutex_);
    entries_ = Entries();
  }

  /// Past this many bytes it lets all go, and collects nothing until the next cut.
  void allow(std::uint64_t bytes) {
    const std::scoped_lock lock(mutex_);
    room_ = bytes;
  }

  /// As if it had run out of room.
  void give_up() {
    const std::scoped_lock lock(mutex_);
    entries_.reset();
  }

  /// None if it has given up.
  std::optional<std::size_t> bytes() const {
    const std::scoped_lock lock(mutex_);
    return entries_ ? std::optional(entries_->blocks.size()) : std::nullopt;
  }

  std::optional<Entries> take() {
    const std::scoped_lock lock(mutex_);
    return entries_ ? std::exchange(entries_, Entries()) : std::nullopt;
  }

 private:
  mutable std::mutex mutex_;
  std::optional<Entries> entries_;
  std::uint64_t room_ = 0;
};

}  // namespace weir
