#pragma once

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#endif

#include <algorithm>
#include <vector>

#include "core/pages.h"

namespace weir {

/// Pieces of memory of one size. The last to be freed is the next to be used, so a window that drops one
/// event for each that it takes writes to memory that is already in the cache.
class Cells {
 public:
  explicit Cells(std::size_t cell_bytes) : cell_bytes_(cell_bytes) {}
  Cells(const Cells&) = delete;
  Cells& operator=(const Cells&) = delete;
  ~Cells() { release_slabs(); }

  std::byte* take() {
    ++taken_;
    if (free_ == nullptr) {
      if (next_ == end_) [[unlikely]]
        add_slab();
      return std::exchange(next_, next_ + cell_bytes_);
    }
    ASAN_UNPOISON_MEMORY_REGION(free_, cell_bytes_);
    auto* const cell = reinterpret_cast<std::byte*>(std::exchange(free_, free_->next));
    __builtin_prefetch(free_, 1);
    return cell;
  }

  void give_back(std::byte* cell) {
    free_ = new (cell) Free{free_};
    ASAN_POISON_MEMORY_REGION(cell, cell_bytes_);
    if (--taken_ == 0 && slab_bytes_ >= Pages::kHuge) [[unlikely]]
      release_slabs();
  }

  /// With cells of the same size.
  void swap(Cells& other) noexcept {
    std::swap(free_, other.free_);
    std::swap(next_, other.next_);
    std::swap(end_, other.end_);
    std::swap(taken_, other.taken_);
    std::swap(slab_bytes_, other.slab_bytes_);
    std::swap(slabs_, other.slabs_);
  }

 private:
  struct Free {
    Free* next;
  };

  void add_slab() {
    slab_bytes_ = std::max(std::min(slab_bytes_ * 4, Pages::kHuge), cell_bytes_ * 2);
    next_ = slabs_.emplace_back(slab_bytes_).data();
    end_ = next_ + slab_bytes_ / cell_bytes_ * cell_bytes_;
  }

  void release_slabs() {
    for (const Pages& slab : slabs_) ASAN_UNPOISON_MEMORY_REGION(slab.data(), slab.size());
    slabs_.clear();
    free_ = nullptr;
    next_ = end_ = nullptr;
    slab_bytes_ = 0;
  }

  std::size_t cell_bytes_;
  Free* free_ = nullptr;
  std::byte* next_ = nullptr;
  std::byte* end_ = nullptr;
  std::size_t taken_ = 0;
  std::size_t slab_bytes_ = 0;
  std::vector<Pages> slabs_;
};

}  // namespace weir
