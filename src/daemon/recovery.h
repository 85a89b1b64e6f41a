#pragma once

#include "daemon/outputs.h"

namespace weir {

/// The rules that an engine must start with to recover: those of the snapshot, or else the present ones.
/// `store` may be null.
Rules rules_to_recover(const StateStore* store, const Rules& present);

/// Brings a new engine to where the last run ended. Gives its statistics from before anything new happened.
Statistics recover(StateStore& store, Engine& engine, Outputs& outputs);

/// Adds to the message of something wrong with the store what the user can do.
std::runtime_error unusable_state(const std::exception& error, const std::filesystem::path& store);

/// Takes from an engine's totals what its replay added, which an earlier run has counted.
class ReplayedCounts {
 public:
  explicit ReplayedCounts(Statistics replayed = {});
  /// It forgets a rule that is gone, since the engine does.
  Statistics subtract_from(Statistics totals);

 private:
  Statistics replayed_;
  std::map<std::string, RuleStatistics> rules_;
};

}  // namespace weir
