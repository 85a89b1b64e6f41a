#pragma once

#include <cstdint>
#include <memory>
#include <new>
#include <type_traits>

#include "core/counter.h"
#include "core/prefetch.h"
#include "core/value.h"
#include "rete/age.h"
#include "rete/cells.h"

namespace weir {

/// What every memory is made of. A row's values follow it, and whatever else its memory needs lies just
/// before it, so an event with a key and a number is one cache line.
struct Row {
  /// The ring of the rows with the same key. The newest is followed by the oldest.
  Row* older = this;
  Row* newer = this;
  Time time = 0;
  Age age;

  Value* values() { return reinterpret_cast<Value*>(this + 1); }
  const Value* values() const { return reinterpret_cast<const Value*>(this + 1); }
  template <class Extension>
  Extension& extension() {
    return *(reinterpret_cast<Extension*>(this) - 1);
  }
  template <class Extension>
  static Row& of(Extension& extension) {
    return *reinterpret_cast<Row*>(&extension + 1);
  }
  /// It holds nothing any more, and only a timeline still points to it.
  bool is_retired() const { return newer == nullptr; }
};

/// Makes and frees rows of one shape, and counts their bytes.
class RowPool {
 public:
  RowPool(std::size_t extension_bytes, std::uint32_t width, Counter& bytes)
      : extension_bytes_(extension_bytes),
        row_bytes_(extension_bytes + sizeof(Row) + width * sizeof(Value)),
        width_(width),
        bytes_(bytes),
        cells_(row_bytes_) {}

  /// The row owns copies of the values, and its age. The caller constructs and destroys the extension.
  Row* make(const Value* values, Time time, Age age) {
    Row* const row = new (cells_.take() + extension_bytes_) Row{.time = time, .age = age.retain()};
    bytes_.add(row_bytes_);
    holdings_ += age.is_stamp() ? 1 : 0;
    for (std::uint32_t i = 0; i < width_; ++i) new (row->values() + i) Value(keep(values[i]));
    return row;
  }

  template <class Extension>
  Row* make(const Value* values, Time time, Age age, Extension extension) {
    Row* const row = make(values, time, age);
    std::construct_at(&row->extension<Extension>(), std::move(extension));
    return row;
  }

  /// A value may be the one that the row has in that column, but no part of another.
  void overwrite(Row& row, const Value* values, Time time, Age age) {
    holdings_ += age.is_stamp() ? 1 : 0;
    holdings_ -= row.age.is_stamp() ? 1 : 0;
    std::exchange(row.age, age.retain()).release();
    row.time = time;
    for (std::uint32_t i = 0; i < width_; ++i) {
      if (!values[i].borrows() || !values[i].same_bits(row.values()[i]))
        drop(std::exchange(row.values()[i], keep(values[i])));
    }
  }

  bool would_grow(const Row& row, const Value* values) const {
    std::size_t before = 0;
    std::size_t after = 0;
    for (std::uint32_t i = 0; i < width_; ++i) {
      before += borrowed_bytes(row.values()[i]);
      after += borrowed_bytes(values[i]);
    }
    return after > before;
  }

  /// Frees what the row holds, but not the row.
  void retire(Row& row) {
    empty(row);
    row.newer = nullptr;
  }

  void destroy(Row& row) {
    if (!row.is_retired()) empty(row);
    bytes_.subtract(row_bytes_);
    cells_.give_back(reinterpret_cast<std::byte*>(&row) - extension_bytes_);
  }

  template <class Extension>
  void destroy(Row& row) {
    row.extension<Extension>().~Extension();
    destroy(row);
  }

  /// Whether the memory that it belongs to is worth fetching ahead. Many of this size overflow the cache.
  bool is_large() const { return bytes_.get() > kLargeBytes; }
  void prefetch(const Row& row) const {
    prefetch_bytes(reinterpret_cast<const std::byte*>(&row) - extension_bytes_,
                   std::min(row_bytes_, 4 * kCacheLineBytes));
  }

  /// Whether its rows hold nothing outside it, so that they can be left to go with it.
  bool is_self_contained() const { return holdings_ == 0; }

  /// With a pool of the same shape. Here and in every other `swap`, the caller swaps the counters.
  void swap(RowPool& other) noexcept {
    cells_.swap(other.cells_);
    std::swap(holdings_, other.holdings_);
  }

 private:
#ifdef __SANITIZE_ADDRESS__
  static constexpr std::size_t kLargeBytes = 0;  // So that small tests check what fetching ahead reads.
#else
  static constexpr std::size_t kLargeBytes = std::size_t{128} << 10;
#endif

  Value keep(const Value& value) {
    if (!value.borrows()) [[likely]]
      return value;
    ++holdings_;
    bytes_.add(borrowed_bytes(value));
    return own(value);
  }

  void drop(const Value& value) {
    if (!value.borrows()) [[likely]]
      return;
    --holdings_;
    bytes_.subtract(borrowed_bytes(value));
    release(value);
  }

  void empty(Row& row) {
    holdings_ -= row.age.is_stamp() ? 1 : 0;
    row.age.release();
    for (std::uint32_t i = 0; i < width_; ++i) drop(row.values()[i]);
  }

  std::size_t extension_bytes_;
  std::size_t row_bytes_;
  std::uint32_t width_;
  Counter& bytes_;
  Cells cells_;
  std::size_t holdings_ = 0;  ///< Values and stamps of its rows that need freeing.
};

}  // namespace weir
