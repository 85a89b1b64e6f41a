#pragma once

#include <algorithm>
#include <array>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace weir {

/// Its owner fills slots, and each of several threads of its own reads every one of them, in order.
template <class Slot>
class FanOut {
 public:
  using Read = std::function<void(Slot&, std::uint32_t reader)>;

  FanOut(std::uint32_t readers, Read read) : read_(std::move(read)), places_(readers) {
    for (std::uint32_t reader = 0; reader < readers; ++reader)
      threads_.emplace_back([this, reader](const std::stop_token& stop) { run(reader, stop); });
  }

  // These two throw what a reader has thrown.

  /// Waits for a slot that all have read. It still has its old content.
  Slot& free_slot() {
    await_unread(slots_.size() - 1);
    return slots_[filled_ % slots_.size()];
  }
  void drain() { await_unread(0); }

  /// Hands over the free slot.
  void publish() {
    const std::scoped_lock lock(mutex_);
    ++filled_;
    has_more_.notify_all();
  }

 private:
  void await_unread(std::size_t most) {
    std::unique_lock lock(mutex_);
    has_progressed_.wait(lock, [&] { return error_ || filled_ - std::ranges::min(places_) <= most; });
    if (error_) std::rethrow_exception(error_);
  }

  void run(std::uint32_t reader, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    std::size_t& place = places_[reader];
    try {
      while (has_more_.wait(lock, stop, [&] { return place < filled_; })) {
        lock.unlock();
        read_(slots_[place % slots_.size()], reader);
        lock.lock();
        ++place;
        has_progressed_.notify_one();
      }
    } catch (...) {
      if (!lock) lock.lock();
      error_ = std::current_exception();
      has_progressed_.notify_one();
    }
  }

  Read read_;
  /// Enough that threads which share a core seldom wait for each other.
  std::array<Slot, 32> slots_;
  std::mutex mutex_;
  std::condition_variable_any has_more_;
  std::condition_variable has_progressed_;
  std::size_t filled_ = 0;
  std::vector<std::size_t> places_;  ///< By reader.
  std::exception_ptr error_;
  std::vector<std::jthread> threads_;
};

}  // namespace weir
