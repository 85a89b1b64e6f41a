#pragma once

#include <functional>
#include <string>

#include "expr/expr.h"

namespace weir {

/// A name, with the constant path that follows it: `a.b['c d']` is {"a", "b.c d"}.
struct NameUse {
  std::string name;
  std::string path;
  std::size_t offset = 0;
};

/// Gives the resolved expression that a name and its whole path stand for, or throws ExprError.
using NameResolver = std::function<ExprPtr(const NameUse&)>;

/// Replaces names, checks calls and constant arguments (patterns, networks, zones) and folds constants.
/// `time(x)` of a reference to a whole fact becomes a Part::time reference. Throws ExprError.
ExprPtr resolve(const ExprPtr& parsed, const NameResolver& names);

/// A dotted path into a resolved expression; a constant stays one. The empty path gives `object`.
ExprPtr select_path(const ExprPtr& object, const std::string& path);

}  // namespace weir
