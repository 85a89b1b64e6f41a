#pragma once

#include <span>

#include "compiler/network.h"

namespace weir {

/// Which field gives an object's time, if any. `passed` are the input filters that it passes, in order.
inline const std::optional<TimeSlot>& time_slot_of(const Network& network,
                                                   std::span<const std::uint32_t> passed) {
  return !passed.empty() && passed.front() < network.type_times.size() ? network.type_times[passed.front()]
                                                                       : network.time;
}

/// kNoTime if it has none that can be read.
inline Time read_time(const std::optional<TimeSlot>& time, const Value* slots) {
  return time ? time->format->read(slots[time->slot]) : kNoTime;
}

}  // namespace weir
