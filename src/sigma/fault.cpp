#include "sigma/fault.h"

#include <fmt/core.h>

#include <algorithm>

namespace weir {

const YamlNode& required_key(const YamlNode& map, std::string_view key, std::string_view what) {
  const YamlNode* const value = map.find(key);
  if (value == nullptr || value->is_null())
    throw SigmaFault(map.position, fmt::format("{} needs `{}`", what, key));
  return *value;
}

std::string required_text(const YamlNode& node, std::string_view what) {
  if (!node.is_scalar() || node.is_null() || node.text.empty())
    throw SigmaFault(node.position, fmt::format("{} must be text", what));
  return std::string(node.text);
}

std::string optional_text(const YamlNode& map, std::string_view key) {
  const YamlNode* const value = map.find(key);
  if (value == nullptr || value->is_null() || (value->is_scalar() && value->text.empty())) return {};
  return required_text(*value, fmt::format("`{}`", key));
}

void require_keys_among(const YamlNode& map, std::initializer_list<std::string_view> keys,
                        std::string_view what) {
  if (!map.is_map()) throw SigmaFault(map.position, fmt::format("{} must be a map", what));
  for (const YamlEntry& entry : map.entries) {
    if (std::ranges::contains(keys, entry.key.text)) continue;
    throw SigmaFault(entry.key.position, fmt::format("unknown key `{}` in {}{}", entry.key.text, what,
                                                     suggestion(entry.key.text, keys)));
  }
}

}  // namespace weir
