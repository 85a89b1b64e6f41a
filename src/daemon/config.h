#pragma once

#include <filesystem>
#include <vector>

#include "weir/diagnostic.h"

namespace weir {

/// Whether a file is a configuration rather than a rule file, by its top-level keys. False for a folder
/// and for a file that is not YAML.
bool is_config_file(const std::filesystem::path& path);

/// Validates a configuration and the rules that it names, without opening a socket or writing a file.
/// Gives the warnings. Throws LoadError with every error found.
std::vector<Diagnostic> check_config_file(const std::filesystem::path& path);

}  // namespace weir
