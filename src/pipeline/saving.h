#pragma once

#include <functional>
#include <string>

#include "pipeline/generation.h"

// A snapshot is a row of blocks, of which only the last is empty. docs/state-format.md has their content.

namespace weir {

inline constexpr std::string_view kSnapshotMark = "weir snapshot";
inline constexpr std::uint64_t kSnapshotFormat = 1;
/// In place of a memory's index, at the start of a block of objects that wait for order.
inline constexpr std::int64_t kHeldObjects = -1;
/// The same, with their time of arrival first, where that may be an event's `time(fact)`.
inline constexpr std::int64_t kHeldObjectsWithArrival = -2;

using BlockWriter = std::function<void(std::string)>;
using BlockReader = std::function<std::string()>;

/// The first block. It tells which memories the others fill.
std::string save_outline(const Generation& generation);
/// Throws BadState, also if these are not the rules that it was saved with.
Predecessor restore_outline(std::string_view block, const Rules& rules);

/// All later blocks. No other thread may be at work on the generation.
void save_content(Generation& generation, const BlockWriter& write, const Handover& handover = {});
/// Into a generation that has not run. Senders that are among `senders` carry on, and the rest are added.
/// Tells of each rule whether it has kept its state. Throws BadState.
std::vector<bool> restore_content(Generation& generation, const BlockReader& read, Senders& senders,
                                  const Handover& handover = {});

}  // namespace weir
