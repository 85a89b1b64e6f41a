#pragma once

#include <string>
#include <vector>

#include "expr/expr.h"
#include "sigma/mapping.h"

namespace weir {

/// The fields of Sigma, as expressions on `this`, in the events of one log source.
class SigmaFields {
 public:
  /// Names are paths as they stand.
  SigmaFields() = default;
  /// The mapping must outlive this.
  SigmaFields(const SigmaMapping& mapping, const SigmaLogSource& source);

  /// The value at the first of the field's paths that has one, or else that of its fallback.
  ExprPtr read(const std::string& name) const;
  /// Whether the event has the field, even as null.
  ExprPtr exists(const std::string& name) const;
  bool has_bare_guids() const { return bare_guids_; }
  /// Whether events leave out a field whose text is empty.
  bool omits_empty() const { return omits_empty_; }

 private:
  struct Path {
    std::string text;
    /// The dot from which on the path may lead through lists and `*`, or npos.
    std::size_t open_from = std::string::npos;
  };

  std::vector<Path> paths_of(const std::string& name) const;

  // Each has the table that overrides the others first.
  std::vector<const SigmaMapping::Table*> fields_;
  std::vector<const SigmaMapping::Table*> other_names_;
  std::vector<const SigmaMapping::Fallbacks*> fallbacks_;
  bool bare_guids_ = false;
  bool omits_empty_ = false;
};

}  // namespace weir
