#pragma once

namespace weir {

inline constexpr unsigned kMaxWorkers = 256;

/// The cores that this process may use, by its affinity and its cgroup's quota: 1 to kMaxWorkers.
unsigned default_workers();

}  // namespace weir
