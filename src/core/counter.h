#pragma once

#include <atomic>
#include <cstdint>

namespace weir {

/// A number that one thread at a time changes, at the cost of a plain one, and that any thread may read.
class Counter {
 public:
  void add(std::uint64_t amount = 1) { set(get() + amount); }
  void subtract(std::uint64_t amount = 1) { set(get() - amount); }
  void swap(Counter& other) noexcept { set(other.value_.exchange(get(), std::memory_order_relaxed)); }
  void set(std::uint64_t value) { value_.store(value, std::memory_order_relaxed); }
  std::uint64_t get() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::uint64_t> value_{0};
};

}  // namespace weir
