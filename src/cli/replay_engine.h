#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/commands.h"
#include "cli/replay_input.h"
#include "weir/engine.h"

// Runs input through an engine, for `replay`, `test` and `why`.

namespace weir {

/// What a replay gives. Calls come one at a time, from any thread.
struct ReplayListener {
  /// Whole JSON lines, in order.
  std::function<void(std::string_view)> records;
  /// A line for people about a reject or a runaway: the first kMaxNotices of each.
  std::function<void(const std::string&)> notice;
  /// Whether to show progress, if stderr is a terminal.
  bool progress = false;
};
inline constexpr std::size_t kMaxNotices = 20;

struct ReplayResult {
  Statistics statistics;
  SourceStatistics input;
  std::uint64_t rejects = 0;
  std::uint64_t runaways = 0;
  bool sorted = false;  ///< Whether the input had to be sorted.
};

EngineOptions replay_options(const ReplaySettings& settings, EngineOptions::Input input);

/// Throws UsageError if the rules need a clock and name no `time`.
void require_clock(const Rules& rules);

/// Processes the files in time order.
ReplayResult replay_files(const Rules& rules, const std::vector<ReplayInput>& inputs,
                          const ReplaySettings& settings, const ReplayListener& listener);

/// Processes stdin as a stream, giving records as they come.
ReplayResult replay_stream(const Rules& rules, const ReplaySettings& settings,
                           const ReplayListener& listener);

}  // namespace weir
