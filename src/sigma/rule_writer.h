#pragma once

#include "sigma/collection.h"

namespace weir {

/// Appends the definitions that the rules come to, and the types that only those use, to the set. If one of
/// the set's own rules reads the type `sigma` and no file declares it, every match also becomes such an
/// event.
void write_sigma_rules(const std::vector<SigmaRule>& rules, SigmaLogSources& sources, RuleSetDefinition& set);

}  // namespace weir
