#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/value.h"

namespace weir {

/// What a type's `fields` declares.
enum class FieldType : std::uint8_t { any, string, integer, number, boolean, time, list };

/// Something that rules read from an object.
struct Field {
  std::string path;  ///< Dotted. Empty for the whole object.
  FieldType type = FieldType::any;

  auto operator<=>(const Field&) const = default;
};

/// Whether the dotted `path` lies inside `outer`.
inline bool is_inside_path(std::string_view path, std::string_view outer) {
  return path.size() > outer.size() && path[outer.size()] == '.' && path.starts_with(outer);
}

/// The same, or it is `outer`.
inline bool is_within_path(std::string_view path, std::string_view outer) {
  return path == outer || is_inside_path(path, outer);
}

/// The value at a dotted path in a map or json value, or null. `a.b` finds {"a":{"b":1}} and {"a.b":1}
/// alike; where both are there, the later counts. The empty path gives the object itself.
Value lookup(const Value& object, std::string_view path, Arena& arena);

/// The value as the declared type, or null if it cannot be read as one.
Value convert(const Value& value, FieldType type, Arena& arena);

}  // namespace weir
