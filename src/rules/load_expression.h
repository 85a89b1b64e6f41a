#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rules/definitions.h"

namespace weir {

/// A scalar as an expression. `what` is the subject of a message.
ExprDefinition load_expression(const YamlNode& node, std::string_view what, Diagnostics& diagnostics);
/// The same for the value of a key, if it is there.
std::optional<ExprDefinition> load_expression_at(const YamlMap& map, std::string_view key,
                                                 Diagnostics& diagnostics);
/// An expression whose value is kept or sent, which may also be a YAML list or map of such expressions.
ExprDefinition load_value_expression(const YamlNode& node, Diagnostics& diagnostics);
/// The `{name: EXPR}` under a key.
std::vector<NamedDefinition> load_named_expressions(const YamlMap& map, std::string_view key,
                                                    Diagnostics& diagnostics);
/// Text with `${EXPR}` in it.
ExprDefinition load_message(const YamlNode& node, Diagnostics& diagnostics);

/// If the scalar may be meant as text and not as an expression, the end of a message that shows how to write
/// that.
std::string literal_text_advice(const YamlNode& node);

}  // namespace weir
