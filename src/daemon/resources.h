#pragma once

#include <cstddef>

namespace weir {

inline constexpr unsigned kMaxWorkers = 256;

/// The cores that this process may use, by its affinity and its cgroup's quota: 1 to kMaxWorkers.
unsigned default_workers();

/// Raises the limit on open files as far as this process may, and gives it.
std::size_t raise_descriptor_limit();

}  // namespace weir
