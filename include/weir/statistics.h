#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "weir/output.h"

namespace weir {

struct RuleStatistics {
  std::string name;
  std::uint64_t firings = 0;
  std::uint64_t errors = 0;
  std::string_view
      error_cause;  ///< Of one of them, such as "division by zero". It lasts as long as the process.
  std::uint64_t suppressed = 0;  ///< Matches that `suppress` dropped.
  std::uint64_t late_skips = 0;  ///< Events that came too late for one of its windows.
  std::uint64_t shed = 0;        ///< Events and waits dropped at the memory limit.
  std::uint64_t open_waits = 0;
  std::uint64_t state_bytes = 0;  ///< A memory that rules share counts for each of them.
};

struct SourceStatistics {
  std::uint64_t objects = 0;  ///< Lines read that are not blank, rejected or not.
  std::uint64_t untyped = 0;  ///< Objects that matched no type.
  std::uint64_t late = 0;     ///< Objects that came behind the clock.
  Duration greatest_lateness = 0;
  std::array<std::uint64_t, kRejectReasons> rejects{};
};

/// Totals since the engine started.
struct Statistics {
  std::vector<RuleStatistics> rules;  ///< Those in force, as Rules::names().
  std::map<std::string, SourceStatistics> sources;
  std::vector<Duration> worker_busy;
  Duration serial_busy = 0;        ///< The part of all busy time that only one worker at a time can do.
  std::uint64_t stale_writes = 0;  ///< Entity writes ignored for being older than what was stored.
  std::uint64_t refused_keys = 0;  ///< New or growing entities refused at the memory limit.
  std::uint64_t state_bytes = 0;   ///< What counts toward that limit.
  std::uint64_t held_bytes = 0;    ///< Input that waits for order.
  /// By entity type, the part of `state_bytes` that its rows take. That leaves out their hash tables, whose
  /// size depends on how they were filled.
  std::map<std::string, std::uint64_t> entity_bytes;
  Time clock = kNoTime;
  std::vector<std::string> unseen_fields;  ///< Paths that rules read and no object has had.
};

}  // namespace weir
