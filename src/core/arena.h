#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <ranges>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace weir {

/// Memory for things that all die together. Unlike std::pmr's, it keeps a block over `reset` and
/// allocates without a virtual call.
class Arena {
 public:
  /// Uninitialised room for `count` objects, aligned to 8 bytes.
  template <class T>
  T* allocate(std::size_t count) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= kAlignment);
    const std::size_t bytes = (count * sizeof(T) + kAlignment - 1) & ~(kAlignment - 1);
    if (bytes > static_cast<std::size_t>(end_ - next_)) [[unlikely]]
      grow(bytes);
    return reinterpret_cast<T*>(std::exchange(next_, next_ + bytes));
  }

  template <class T>
  T* make(const T& value) {
    return new (allocate<T>(1)) T(value);
  }

  /// A shallow copy of the elements.
  template <std::ranges::sized_range Range>
  auto copy_of(Range&& elements) {
    const std::size_t count = std::ranges::size(elements);
    auto* const first = allocate<std::ranges::range_value_t<Range>>(count);
    std::ranges::uninitialized_copy(elements, std::span(first, count));
    return std::span(first, count);
  }

  /// Makes room for this much in one piece.
  std::span<std::byte> reserve(std::size_t bytes) {
    if (bytes > static_cast<std::size_t>(end_ - next_)) grow(bytes);
    return {next_, bytes};
  }

  /// Ends the life of all that was allocated.
  void reset() {
    if (blocks_.size() > 1) [[unlikely]]
      keep_last_block();
    next_ = start_;
  }

  std::size_t capacity() const { return capacity_; }

 private:
  static constexpr std::size_t kAlignment = 8;

  void grow(std::size_t bytes);
  void keep_last_block();

  std::byte* next_ = nullptr;
  std::byte* end_ = nullptr;
  std::byte* start_ = nullptr;
  std::size_t capacity_ = 0;
  std::vector<std::unique_ptr<std::byte[]>> blocks_;
};

}  // namespace weir
