#pragma once

#include <cstddef>
#include <memory>
#include <utility>

namespace weir {

/// One holder's part of a number of bytes that several share. For one thread.
class BudgetShare {
 public:
  explicit BudgetShare(std::shared_ptr<std::size_t> free_bytes) : free_bytes_(std::move(free_bytes)) {}
  BudgetShare(const BudgetShare&) = delete;
  BudgetShare& operator=(const BudgetShare&) = delete;
  ~BudgetShare() { release(); }

  /// False, with no change, if there are not enough.
  [[nodiscard]] bool resize(std::size_t bytes) {
    if (bytes > held_bytes_ + *free_bytes_) return false;
    release();
    *free_bytes_ -= bytes;
    held_bytes_ = bytes;
    return true;
  }
  void release() { *free_bytes_ += std::exchange(held_bytes_, 0); }

 private:
  std::shared_ptr<std::size_t> free_bytes_;
  std::size_t held_bytes_ = 0;
};

}  // namespace weir
