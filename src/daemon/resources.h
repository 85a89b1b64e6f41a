#pragma once

#include <cstddef>

#include "weir/engine.h"

namespace weir {

inline constexpr unsigned kMaxWorkers = 256;

/// The cores that this process may use, by its affinity and its cgroup's quota: 1 to kMaxWorkers.
unsigned default_workers();

inline constexpr std::size_t kLeastMemoryLimit = std::size_t{1} << 20;
inline constexpr std::size_t kMostMemoryLimit = std::size_t{1} << 46;

/// Half of what this process may use, by the machine's memory, its cgroup and its resource limits.
std::size_t default_memory_limit();

/// Gives the rules this much memory, and the input that waits for order a quarter as much.
void limit_memory(EngineOptions& options, std::size_t bytes);

/// Raises the limit on open files as far as this process may, and gives it.
std::size_t raise_descriptor_limit();

}  // namespace weir
