#pragma once

#include <optional>
#include <string_view>

#include "rules/definitions.h"

namespace weir {

RuleDefinition load_rule(const YamlNode& node, Diagnostics& diagnostics);

/// Text that is not empty. If it is wrong, the name is empty.
WrittenName load_name(const YamlNode& node, std::string_view what, Diagnostics& diagnostics);
/// The duration above zero under a key, if the key is there.
std::optional<Located<Duration>> load_period(const YamlMap& map, std::string_view key,
                                             Diagnostics& diagnostics);

}  // namespace weir
