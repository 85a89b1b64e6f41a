#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "weir/diagnostic.h"

namespace weir {

struct CheckedRules;
struct Network;

/// A compiled rule set. Immutable, cheap to copy, and safe to share between threads and engines.
class Rules {
 public:
  /// Compiles files, and the `*.yaml` and `*.yml` of folders. Throws LoadError with every error found.
  /// `tables` names the entity types that Engine::open_table will fill; one that is no such type is ignored.
  /// `sigma_mapping` is the name or path of a mapping for Sigma rules, in place of what the files choose.
  static Rules load(const std::vector<std::filesystem::path>& paths,
                    const std::vector<std::string>& tables = {}, const std::string& sigma_mapping = {});
  /// Compiles the text of one rule file, which diagnostics call `name`. Throws LoadError.
  static Rules parse(std::string text, const std::string& name = "rules");
  /// Compiles what `source` gave, in this release or an earlier one, and reads no file. Throws LoadError and
  /// BadState.
  static Rules from_source(std::string_view source);
  explicit Rules(CheckedRules checked);

  /// All the files and settings that it was compiled from, packed together.
  const std::string& source() const;

  /// In rule-set order. Records and statistics identify a rule by its index here.
  std::vector<std::string> names() const;
  const std::vector<Diagnostic>& warnings() const;

  /// Internal forms, for weir's own tools.
  const CheckedRules& checked() const { return *checked_; }
  const Network& network() const { return *network_; }

 private:
  std::shared_ptr<const CheckedRules> checked_;
  std::shared_ptr<const Network> network_;
};

}  // namespace weir
