#pragma once

#include <concepts>
#include <string>
#include <string_view>

#include "core/value.h"

// All that weir stores is a sequence of CBOR items (RFC 8949). docs/state-format.md says how values map to
// them.

namespace weir {

/// Appends items to a string.
class Packer {
 public:
  explicit Packer(std::string& bytes) : bytes_(bytes) {}

  template <class... Items>
  Packer& operator()(const Items&... items) {
    (add(items), ...);
    return *this;
  }

 private:
  void add(const Value& value);
  void add(std::string_view text);
  template <std::integral Integer>
  void add(Integer number) {
    if constexpr (std::same_as<Integer, bool>) {
      add(Value::of_bool(number));
    } else {
      add(std::signed_integral<Integer> ? Value::of_integer(number) : Value::of_unsigned(number));
    }
  }
  template <class Encode, class Argument>
  void head(Encode encode, Argument argument);

  std::string& bytes_;
};

/// Takes items from the front of some bytes, into which its results point. Throws BadState if the next item
/// is not there or not of that kind.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : bytes_(bytes) {}

  Value value(Arena& arena) { return value(arena, 0); }
  std::string_view text();
  std::int64_t integer();
  std::uint64_t number();
  bool flag();
  /// A number of things that follow, each of at least one item.
  std::size_t count();
  std::string_view rest() const { return bytes_; }

 private:
  struct Head;

  Head head();
  Value value(Arena& arena, std::size_t depth);

  std::string_view bytes_;
};

/// Throws BadState unless what has been unpacked makes sense.
void require_sound(bool is_sound);

}  // namespace weir
