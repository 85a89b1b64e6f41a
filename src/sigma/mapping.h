#pragma once

#include <compare>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "rules/definitions.h"
#include "rules/rule_source.h"

namespace weir {

/// In lower case. A part that was not given is empty.
struct SigmaLogSource {
  std::string product;
  std::string category;
  std::string service;

  /// Throws SigmaFault.
  static SigmaLogSource read(const YamlNode& map);
  /// Whether `other` has every part that this has. `*` stands for any.
  bool covers(const SigmaLogSource& other) const;
  /// Whether `other` is this with no product, and so means this among others.
  bool is_case_of(const SigmaLogSource& other) const {
    return SigmaLogSource{"", category, service} == other;
  }
  /// Such as "windows/process_creation".
  std::string name() const;
  auto operator<=>(const SigmaLogSource&) const = default;
};

/// Where the log sources and fields of Sigma are in the objects of one format.
struct SigmaMapping {
  using Table = std::map<std::string, std::vector<std::string>, std::less<>>;
  /// Expressions on `this`, by field name.
  using Fallbacks = std::map<std::string, ExprPtr, std::less<>>;

  struct Entry {
    SigmaLogSource source;
    std::optional<YamlNode> where;  ///< A selection.
    Table fields;
    Table also;  ///< Other names that a field has in this source.
    Fallbacks otherwise;
  };

  std::string name;
  std::optional<Located<TimeDefinition>> time;
  std::optional<Located<TimeDefinition>> correlation_time;
  Table fields;                        ///< Paths by field name, and under `*` those of any other field.
  Fallbacks otherwise;                 ///< For a field with no value at its paths.
  std::vector<Entry> entries;          ///< The later overrides the earlier.
  std::optional<YamlNode> unlabelled;  ///< A selection of the events that meet every rule.
  bool bare_guids = false;
  bool omits_empty = false;
};

/// Reads a shipped mapping by its name, or a file by its path. `position` is where it was asked
/// for, if in a file. The files that it reads are added to `files`. Nothing if it is wrong, which is
/// reported.
std::optional<SigmaMapping> load_sigma_mapping(const std::string& name, const SourcePosition& position,
                                               RuleSource& source, std::vector<YamlFile>& files,
                                               Diagnostics& diagnostics);

/// A name as it is, and a path as seen from `folder`. A path has a `.` or a `/` in it.
std::string locate_sigma_mapping(const std::string& name, const std::filesystem::path& folder);

/// The text of each file of mappings/, by name. The build generates this.
const std::map<std::string_view, std::string_view>& shipped_sigma_mappings();

}  // namespace weir
