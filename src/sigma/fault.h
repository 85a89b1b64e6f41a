#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "rules/yaml.h"

namespace weir {

/// Why a Sigma document cannot be run as written. The first one ends the reading of that document.
class SigmaFault : public std::runtime_error {
 public:
  SigmaFault(const SourcePosition& position, const std::string& message)
      : std::runtime_error(message), position_(position) {}
  const SourcePosition& position() const { return position_; }

 private:
  SourcePosition position_;
};

/// A placeholder has no var.
class MissingPlaceholder : public SigmaFault {
 public:
  using SigmaFault::SigmaFault;
};

// These throw SigmaFault.

/// The value of a key of the map that `what` names.
const YamlNode& required_key(const YamlNode& map, std::string_view key, std::string_view what);
/// The spelling of a scalar that is neither null nor empty.
std::string required_text(const YamlNode& node, std::string_view what);
/// The same of a key's value; empty if the key is absent or null.
std::string optional_text(const YamlNode& map, std::string_view key);
/// Refuses what is not a map, or has another key.
void require_keys_among(const YamlNode& map, std::initializer_list<std::string_view> keys,
                        std::string_view what);

}  // namespace weir
