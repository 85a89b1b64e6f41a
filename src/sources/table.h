#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/settings.h"
#include "weir/engine.h"

namespace weir {

/// A file of JSON or CSV that is the whole content of an entity type.
struct TableOptions {
  std::filesystem::path path;
  std::string entity;
  std::string unwrap;
  Diagnostic entity_place;                     ///< Where the configuration names the type.
  std::shared_ptr<const std::string> content;  ///< If set, it is read in place of the file.
};

/// Gives nothing if `entity` is wrong, and no path if `path` is. Both are reported.
std::optional<TableOptions> read_table_options(const YamlNode& node, SettingsContext& context);

/// Reads the whole file, and gives the first errors in it, or else any warnings. Part of a table would give
/// wrong answers.
std::vector<Diagnostic> check_table(const TableOptions& table, const Rules& rules);

/// Gives its rows as JSON lines. It and the reader throw std::runtime_error.
Engine::Reader read_table(const TableOptions& table);

}  // namespace weir
