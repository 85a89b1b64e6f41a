#pragma once

#include <cstddef>
#include <utility>

namespace weir {

/// Zeroed memory for what is reached at random. From kHuge bytes on it lies in huge pages, without which
/// most cache misses also miss the TLB, and it goes straight back to the system.
class Pages {
 public:
  static constexpr std::size_t kHuge = std::size_t{2} << 20;

  Pages() = default;
  explicit Pages(std::size_t bytes);
  Pages(Pages&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), bytes_(std::exchange(other.bytes_, 0)) {}
  Pages& operator=(Pages other) noexcept {
    std::swap(data_, other.data_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Pages();

  std::byte* data() const { return data_; }
  std::size_t size() const { return bytes_; }
  /// The kHuge bytes from `offset`, a multiple of kHuge, will not be read again.
  void discard(std::size_t offset) const;

 private:
  std::byte* data_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace weir
