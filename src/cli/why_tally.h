#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/why_probes.h"
#include "core/value.h"

namespace weir {

/// Follows matches from each probe to the next, by the probes' records.
class MatchTally {
 public:
  /// What became of the matches that one probe saw.
  struct Stage {
    std::uint64_t reached = 0;
    std::uint64_t stopped = 0;
    std::vector<std::string> examples;  ///< The records of the first few that stopped.
  };

  /// An event rule's match passes a probe once. A state rule's may do so often, and counts once.
  MatchTally(const std::vector<std::optional<WhyProbe>>& probes, bool is_state_rule);

  /// Takes JSON lines, in the order of the procedure.
  void add(std::string_view records);
  Stage stage(std::size_t probe) const;

 private:
  struct Example {
    std::uint64_t order = 0;
    std::string record;
  };
  struct Matches {
    std::uint64_t reached = 0;
    /// By the hash of their identity, how many the next probe has not seen. State matches stay, at 0.
    absl::flat_hash_map<std::uint64_t, std::uint64_t> behind;
    absl::flat_hash_map<std::uint64_t, Example> examples;
  };

  void leave(std::size_t probe, const Value& data);
  void arrive(std::size_t probe, const Value& data, std::string_view record);
  std::uint64_t identify(std::size_t probe, const Value& data);

  const std::vector<std::optional<WhyProbe>>& probes_;
  bool is_state_rule_;
  absl::flat_hash_map<std::string, std::size_t> probe_of_rule_;
  std::vector<Matches> matches_;
  Arena arena_;
};

}  // namespace weir
