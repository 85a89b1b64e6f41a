#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <utility>

#include "core/arena.h"
#include "weir/time.h"

namespace weir {

struct Member;

/// Any value of the language, in 16 bytes. It owns nothing: long text, lists and maps point into an arena,
/// an input buffer or an `own`ed copy. Short text lies inside, so its view dies with the Value.
class Value {
 public:
  enum class Kind : std::uint8_t {
    null,
    boolean,
    integer,
    large,  ///< An integer above the range of int64, within that of uint64.
    real,   ///< Always finite.
    time,
    duration,
    short_text,
    long_text,  ///< Always longer than kShortText.
    list,
    map,   ///< Keys are text, and unique.
    json,  ///< A whole fact: the one-line text of a valid JSON object. It acts as the map that `expand`
           ///< gives.
  };
  static constexpr std::size_t kShortText = 14;

  constexpr Value() = default;
  static Value of_bool(bool value) { return {Kind::boolean, value ? 1U : 0U}; }
  static Value of_integer(std::int64_t value) { return {Kind::integer, static_cast<std::uint64_t>(value)}; }
  static Value of_unsigned(std::uint64_t value) {
    return {value >> 63 != 0 ? Kind::large : Kind::integer, value};
  }
  static Value of_real(double value) { return {Kind::real, std::bit_cast<std::uint64_t>(value)}; }
  static Value of_time(Time value) { return {Kind::time, static_cast<std::uint64_t>(value)}; }
  static Value of_duration(Duration value) { return {Kind::duration, static_cast<std::uint64_t>(value)}; }
  static Value of_list(std::span<const Value> items) { return {Kind::list, items.data(), items.size()}; }
  static Value of_map(std::span<const Member> members);
  static Value of_json(std::string_view text) { return {Kind::json, text.data(), text.size()}; }

  /// Long text is borrowed, not copied.
  static Value of_text(std::string_view text) {
    if (text.size() > kShortText) return {Kind::long_text, text.data(), text.size()};
    std::array<char, 16> padded{};
    text.copy(padded.data(), text.size());
    return of_padded_text({padded.data(), text.size()});
  }

  /// As `of_text`, and faster, for text from whose start 16 bytes may be read.
  [[gnu::always_inline]] static Value of_padded_text(std::string_view text) {
    if (text.size() > kShortText) return {Kind::long_text, text.data(), text.size()};
    static constexpr std::array<std::uint64_t, 4> kMask{~0ULL, ~0ULL, 0, 0};
    std::array<std::uint64_t, 2> words{};
    std::array<std::uint64_t, 2> mask{};
    std::memcpy(words.data(), text.data(), 16);
    std::memcpy(mask.data(), reinterpret_cast<const char*>(kMask.data()) + 16 - text.size(), 16);
    Value value(Kind::short_text, words[0] & mask[0]);
    value.high_ |= (words[1] & mask[1]) | (text.size() << 48);
    return value;
  }

  Kind kind() const { return static_cast<Kind>(high_ >> 56); }
  bool is_null() const { return high_ == 0; }
  bool is_true() const { return kind() == Kind::boolean && low_ != 0; }
  bool is_number() const { return kind() >= Kind::integer && kind() <= Kind::real; }
  bool is_text() const { return kind() == Kind::short_text || kind() == Kind::long_text; }
  bool is_list() const { return kind() == Kind::list; }
  /// Whether it points to memory outside itself.
  bool borrows() const { return kind() >= Kind::long_text; }

  /// Of an integer, a time or a duration.
  std::int64_t integer() const { return static_cast<std::int64_t>(low_); }
  std::uint64_t large() const { return low_; }
  double real() const { return std::bit_cast<double>(low_); }
  /// Of text or json.
  std::string_view text() const& {
    if (kind() == Kind::short_text) return {reinterpret_cast<const char*>(this), (high_ >> 48) & 0xff};
    return {reinterpret_cast<const char*>(low_), size()};
  }
  std::string_view text() const&& = delete;
  std::span<const Value> list() const { return {reinterpret_cast<const Value*>(low_), size()}; }
  std::span<const Member> map() const;

  /// The representation. Equal bits mean equal values, but not the reverse.
  std::uint64_t low_bits() const { return low_; }
  std::uint64_t high_bits() const { return high_; }
  bool same_bits(const Value& other) const { return ((low_ ^ other.low_) | (high_ ^ other.high_)) == 0; }

 private:
  static_assert(std::endian::native == std::endian::little);

  Value(Kind kind, std::uint64_t bits) : low_(bits), high_(static_cast<std::uint64_t>(kind) << 56) {}
  Value(Kind kind, const void* data, std::size_t size) : Value(kind, reinterpret_cast<std::uintptr_t>(data)) {
    high_ |= size;
  }
  std::size_t size() const { return high_ & ((1ULL << 48) - 1); }

  std::uint64_t low_ = 0;
  std::uint64_t high_ = 0;
};

struct Member {
  Value key;
  Value value;
};

inline Value Value::of_map(std::span<const Member> members) {
  return {Kind::map, members.data(), members.size()};
}
inline std::span<const Member> Value::map() const { return {reinterpret_cast<const Member*>(low_), size()}; }

/// The memory that a value points to, at any depth.
std::size_t borrowed_bytes(const Value& value);

namespace detail {
/// Copies what `value` points to into `borrowed_bytes(value)` bytes at `memory`.
Value copy_to(const Value& value, void* memory);
}  // namespace detail

/// A deep copy in an arena.
inline Value copy(const Value& value, Arena& arena) {
  return value.borrows() ? detail::copy_to(value, arena.allocate<std::byte>(borrowed_bytes(value))) : value;
}

/// A deep copy in one heap allocation, which `release` frees.
inline Value own(const Value& value) {
  return value.borrows() ? detail::copy_to(value, ::operator new(borrowed_bytes(value))) : value;
}

inline void release(const Value& owned) {
  if (owned.borrows()) ::operator delete(reinterpret_cast<void*>(owned.low_bits()));
}

class OwnedValue {
 public:
  OwnedValue() = default;
  explicit OwnedValue(const Value& value) : value_(own(value)) {}
  OwnedValue(const OwnedValue& other) : OwnedValue(other.value_) {}
  OwnedValue(OwnedValue&& other) noexcept : value_(std::exchange(other.value_, {})) {}
  OwnedValue& operator=(OwnedValue other) noexcept {
    std::swap(value_, other.value_);
    return *this;
  }
  ~OwnedValue() { release(value_); }

  const Value& operator*() const { return value_; }
  const Value* operator->() const { return &value_; }

 private:
  Value value_;
};

}  // namespace weir
