#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "rete/item.h"

namespace weir {

/// An object of the input.
struct Arrival {
  Time time = 0;                ///< Its own, or else that of the place where it was put.
  std::uint32_t offset = 0;     ///< Of its text in the chunk.
  std::uint32_t line : 31 = 0;  ///< In its chunk, from 0.
  std::uint32_t has_own_time : 1 = 0;
};

/// Objects of one chunk that are next in the order of processing.
struct Slice {
  const Arrival* arrivals = nullptr;  ///< The whole chunk's, like `lanes`.
  const Lane* lanes = nullptr;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  std::uint64_t first_root = 0;  ///< The place of `begin` in the input, from 1.
  Time floor = kNoTime;          ///< An object behind this is late, and is processed at this time.
  Time ceiling = kNever;         ///< Likewise one that is ahead of this, and could not be held any longer.
  const std::vector<bool>* barred = nullptr;  ///< By rule: an earlier version of it has met these objects.

  Time clock_for(Time time) const { return std::clamp(time, floor, ceiling); }
  Time clock_at(std::uint32_t object) const { return clock_for(arrivals[object].time); }
};

/// A step that no object and no timer brings.
struct Upkeep {
  enum class Kind : std::uint8_t {
    settle,  ///< State rules catch up with what was restored, or changed in a pause.
    mark,    ///< See Entities::mark.
    prune,
  };

  Kind kind = Kind::settle;
  TypeId type = 0;
  std::uint64_t last_root = 0;
};

/// A stretch of the input in the order of processing. Every shard sees all of it, and takes its own items.
struct Batch {
  std::vector<Slice> slices;
  std::optional<Upkeep> upkeep;  ///< Only in a batch with no objects.
  Time clock = kNoTime;          ///< Where the clock stands afterwards.
  /// The run begins with its first object, or with none at `clock`.
  bool starts = false;
  /// No object has had a time yet, and the clock only stands in. The run starts again when one has.
  bool is_provisional = false;
  bool is_paused = false;  ///< See Engine::pause_state_rules.
};

}  // namespace weir
