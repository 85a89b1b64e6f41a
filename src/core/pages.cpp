#include "core/pages.h"

#include <sys/mman.h>

#include <cstdint>
#include <new>

namespace weir {

Pages::Pages(std::size_t bytes) : bytes_(bytes) {
  if (bytes < kHuge) {
    data_ = new std::byte[bytes]();
    return;
  }
  // Huge pages must be aligned, so map one more and give back both ends.
  const std::size_t rounded = (bytes + kHuge - 1) & ~(kHuge - 1);
  void* const mapped =
      mmap(nullptr, rounded + kHuge, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const std::size_t before = -reinterpret_cast<std::uintptr_t>(mapped) & (kHuge - 1);
  data_ = static_cast<std::byte*>(mapped) + before;
  bytes_ = rounded;
  if (before > 0) munmap(mapped, before);
  munmap(data_ + rounded, kHuge - before);
  madvise(data_, rounded, MADV_HUGEPAGE);
}

Pages::~Pages() {
  if (bytes_ < kHuge) {
    delete[] data_;
  } else {
    munmap(data_, bytes_);
  }
}

void Pages::discard(std::size_t offset) const { madvise(data_ + offset, kHuge, MADV_DONTNEED); }

}  // namespace weir
