#pragma once

#include <algorithm>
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

/// Whether the time field of an object of these types is only a Sigma mapping's, and not the user's choice.
inline bool borrows_time(const Network& network, std::span<const std::uint32_t> types) {
  return !types.empty() && network.rules.types[types.front()].borrows_time;
}

/// Whether it is also an event of the user's own, which but for Sigma would need no time field.
/// That it fits Sigma's types too says nothing: under `flat`, any object without a `Channel` does.
inline bool event_may_lack_time(const Network& network, std::span<const std::uint32_t> types) {
  const auto is_native_event = [&](TypeId id) {
    const Type& type = network.rules.types[id];
    return !type.is_entity && !type.is_sigma;
  };
  return borrows_time(network, types) && std::ranges::any_of(types, is_native_event);
}

}  // namespace weir
