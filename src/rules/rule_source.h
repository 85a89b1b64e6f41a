#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "rules/yaml.h"

namespace weir {

/// All that a rule set is compiled from. Every file is read through it, so that stored state can be opened
/// with the very rules that made it, whatever has become of their files.
class RuleSource {
 public:
  /// What `packed` gave. It then opens no file. Throws BadState.
  static RuleSource unpack(std::string_view bytes);
  std::string packed() const;

  /// As `read_whole_file`.
  std::string read(const std::filesystem::path& path, std::size_t max_bytes);
  YamlFile load_yaml(const std::filesystem::path& path, Diagnostics& diagnostics);
  /// Parses text that is part of the program. It is stored too, as the next version may have another.
  YamlFile load_built_in(const std::string& name, std::string_view text, Diagnostics& diagnostics);
  /// Adds a rule file that is on no disk.
  void add_text(const std::string& name, std::string text);

  std::vector<std::string> rule_files;
  std::vector<std::string> tables;
  /// What the command line or the configuration adds to the files, by name.
  std::map<std::string, std::string> settings;

 private:
  std::map<std::string, std::string> contents_;  ///< By path.
  bool opens_files_ = true;
};

}  // namespace weir
