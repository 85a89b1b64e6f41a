#include "daemon/resources.h"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

namespace weir {
namespace {

unsigned cores_by_affinity() {
  cpu_set_t set;
  if (sched_getaffinity(0, sizeof set, &set) != 0) return std::thread::hardware_concurrency();
  return CPU_COUNT(&set);
}

/// The tightest `cpu.max` from this process's cgroup (v2) up to the root, rounded up.
std::uint64_t cores_by_quota() {
  std::ifstream groups("/proc/self/cgroup");
  std::filesystem::path group;
  for (std::string line; std::getline(groups, line);) {
    if (line.starts_with("0::/")) group = line.substr(4);
  }
  std::uint64_t cores = kMaxWorkers;
  for (;; group = group.parent_path()) {
    std::uint64_t quota = 0;
    std::uint64_t period = 0;
    if (std::ifstream("/sys/fs/cgroup" / group / "cpu.max") >> quota >> period && period > 0) {
      cores = std::min(cores, (quota + period - 1) / period);
    }
    if (!group.has_relative_path()) return cores;
  }
}

}  // namespace

std::size_t raise_descriptor_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  return ::setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

unsigned default_workers() {
  return std::max<unsigned>(1, std::min<std::uint64_t>(cores_by_affinity(), cores_by_quota()));
}

}  // namespace weir
