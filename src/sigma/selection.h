#pragma once

#include <span>

#include "rules/definitions.h"
#include "sigma/fields.h"

namespace weir {

/// What gives meaning to the names in a selection.
struct SigmaScope {
  const SigmaFields& fields;
  std::span<const NamedDefinition> vars;
};

/// The test on `this` that a search identifier stands for: a map, keywords, or a list of either.
/// Throws SigmaFault.
ExprPtr compile_selection(const YamlNode& selection, const SigmaScope& scope);

}  // namespace weir
