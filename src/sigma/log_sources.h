#pragma once

#include <map>
#include <string>

#include "sigma/fields.h"
#include "sigma/unique_names.h"

namespace weir {

/// Gives each log source one type, which all of its rules share.
class SigmaLogSources {
 public:
  struct Found {
    std::string type;
    ExprPtr where;  ///< Null if the mapping does not know the source. Then no object is of the type.
    SigmaFields fields;
  };

  SigmaLogSources(const SigmaMapping& mapping, RuleSetDefinition& set, Diagnostics& diagnostics);

  /// Adds the type on first use.
  const Found& find(const SigmaLogSource& source, const SourcePosition& position);
  /// Adds a type under `name`, or under a name like it if that is taken, and gives the name.
  std::string add_type(const std::string& name, const ExprPtr& where, const SourcePosition& position);

 private:
  ExprPtr test_for(const SigmaLogSource& source) const;

  const SigmaMapping& mapping_;
  RuleSetDefinition& set_;
  std::map<SigmaLogSource, ExprPtr> tests_;
  ExprPtr unlabelled_;
  std::map<SigmaLogSource, Found> found_;
  UniqueNames type_names_;
};

}  // namespace weir
