#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sigma/correlation.h"
#include "sigma/log_sources.h"

namespace weir {

/// A detection or a correlation, with its references resolved.
struct SigmaRule {
  /// A place in the `rules` of a correlation.
  struct Use {
    std::size_t correlation = 0;
    std::size_t step = 0;
  };

  SigmaDocument document;
  std::vector<Use> uses;

  // Of a detection.
  const SigmaLogSources::Found* source = nullptr;
  SigmaFields fields;
  ExprPtr test;  ///< With its filters.

  // Of a correlation.
  std::optional<SigmaCorrelation> correlation;
  std::vector<std::size_t> steps;                           ///< The rules that it names.
  std::vector<std::map<std::string, std::string>> aliases;  ///< For each step, its field for an alias.
  std::vector<std::string> carried;  ///< The fields that it, and the correlations above it, read.

  /// The name that a carried field has in the rule of a step.
  const std::string& field_in_step(std::size_t step, const std::string& field) const;
};

/// Reads the documents, applies the filters and links the correlations. If any of that fails, it is reported
/// and there are no rules.
std::vector<SigmaRule> collect_sigma_rules(const std::vector<YamlNode>& documents, SigmaLogSources& sources,
                                           std::span<const NamedDefinition> vars, Diagnostics& diagnostics);

}  // namespace weir
