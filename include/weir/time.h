#pragma once

#include <cstdint>
#include <limits>

namespace weir {

/// Nanoseconds since the Unix epoch.
using Time = std::int64_t;
/// Nanoseconds.
using Duration = std::int64_t;

inline constexpr Duration kMillisecond = 1'000'000;
inline constexpr Duration kSecond = 1000 * kMillisecond;
inline constexpr Duration kMinute = 60 * kSecond;
/// Later than every time, and longer than every duration.
inline constexpr Time kNever = std::numeric_limits<Time>::max();
/// Earlier than every time.
inline constexpr Time kNoTime = std::numeric_limits<Time>::min();

/// `time + duration`, stopping at kNever or kNoTime.
constexpr Time after(Time time, Duration duration) {
  Time sum = 0;
  if (__builtin_add_overflow(time, duration, &sum)) return duration > 0 ? kNever : kNoTime;
  return sum;
}

}  // namespace weir
