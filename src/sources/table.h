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
  Diagnostic entity_place;  ///< Where the configuration names the type.
};

/// Gives nothing if `entity` is wrong, and no path if `path` is. Both are reported.
std::optional<TableOptions> read_table_options(const YamlNode& node, SettingsContext& context);

/// Reads the whole file, and gives the first errors in it, or else any warnings. Part of a table would give
/// wrong answers.
std::vector<Diagnostic> check_table(const TableOptions& table, const Rules& rules);

/// Returns once the engine has every row, and gives their number. Throws std::runtime_error.
std::uint64_t load_table(const TableOptions& table, const std::string& source, Engine& engine);

}  // namespace weir
