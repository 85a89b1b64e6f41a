#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "expr/expr.h"
#include "rules/yaml.h"

namespace weir {

/// A key of a selection, such as `CommandLine|contains|all`.
struct SigmaKey {
  enum class Kind : std::uint8_t { text, regex, network, existence, field, number };
  enum class Unit : std::uint8_t { utf8, utf16le, utf16be, utf16 };
  enum class Base64 : std::uint8_t { none, whole, any_offset };

  std::string field;  ///< Empty for keywords.
  Kind kind = Kind::text;
  bool open_start = false;  ///< Anything may come before the value.
  bool open_end = false;
  bool all = false;
  bool negated = false;
  bool cased = false;
  bool windash = false;
  bool expand = false;
  Unit unit = Unit::utf8;
  Base64 base64 = Base64::none;
  std::string regex_flags;
  std::string date_part;
  std::optional<Op> bound;
};

/// Throws SigmaFault for a modifier that is unknown, or that does not go with the others.
SigmaKey read_sigma_key(const YamlNode& key);

/// What `gt`, `gte`, `lt` or `lte` stands for.
std::optional<Op> sigma_bound(std::string_view word);

}  // namespace weir
