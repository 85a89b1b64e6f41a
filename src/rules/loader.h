#pragma once

#include <filesystem>
#include <vector>

#include "rules/definitions.h"
#include "rules/rule_source.h"

namespace weir {

/// The files of a rule set, each once. A folder stands for its `*.yaml` and `*.yml` at any depth, in path
/// order, less hidden files and folders.
std::vector<std::filesystem::path> list_rule_files(const std::vector<std::filesystem::path>& paths,
                                                   Diagnostics& diagnostics);

/// Reads every document of its rule files, in order. Paths in a file are relative to its name. `tests` is
/// skipped, and Sigma documents are only set aside.
RuleSetDefinition load_rule_set(RuleSource& source, Diagnostics& diagnostics);

bool is_sigma_document(const YamlNode& document);
/// The value of a `time` key.
TimeDefinition load_time(const YamlNode& node, Diagnostics& diagnostics);

}  // namespace weir
