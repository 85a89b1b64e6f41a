#pragma once

#include <chrono>

#include "weir/time.h"

namespace weir {

inline Time wall_time() noexcept {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

/// For measuring how long something takes: it is never set back.
inline Time steady_time() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

inline double in_seconds(Duration duration) { return static_cast<double>(duration) / kSecond; }

}  // namespace weir
