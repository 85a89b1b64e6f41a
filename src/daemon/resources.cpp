#include "daemon/resources.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

namespace weir {
namespace {

unsigned cores_by_affinity() {
  cpu_set_t set;
  if (sched_getaffinity(0, sizeof set, &set) != 0) return std::thread::hardware_concurrency();
  return CPU_COUNT(&set);
}

/// The folders of this process's cgroup and of those above it: in version 1 for a controller, or with none
/// in version 2.
std::vector<std::filesystem::path> cgroup_folders(const std::string& controller = "") {
  std::ifstream groups("/proc/self/cgroup");
  const std::string mark = ":" + controller + ":/";
  std::filesystem::path group;
  for (std::string line; std::getline(groups, line);) {
    const std::size_t at = line.find(mark);
    if (at != std::string::npos) group = line.substr(at + mark.size());
  }
  const std::filesystem::path root = std::filesystem::path("/sys/fs/cgroup") / controller;
  std::vector<std::filesystem::path> folders{root};
  for (; group.has_relative_path(); group = group.parent_path()) folders.push_back(root / group);
  return folders;
}

/// The tightest `cpu.max`, rounded up.
std::uint64_t cores_by_quota() {
  std::uint64_t cores = kMaxWorkers;
  for (const std::filesystem::path& folder : cgroup_folders()) {
    std::uint64_t quota = 0;
    std::uint64_t period = 0;
    if (std::ifstream(folder / "cpu.max") >> quota >> period && period > 0) {
      cores = std::min(cores, (quota + period - 1) / period);
    }
  }
  return cores;
}

std::size_t tightest_cgroup_limit(const std::string& controller, const char* file) {
  std::size_t tightest = SIZE_MAX;
  for (const std::filesystem::path& folder : cgroup_folders(controller)) {
    std::size_t limit = 0;
    if (std::ifstream(folder / file) >> limit) tightest = std::min(tightest, limit);
  }
  return tightest;
}

std::size_t resource_limit(int resource) {
  rlimit limit{};
  return ::getrlimit(resource, &limit) == 0 ? limit.rlim_cur : SIZE_MAX;
}

}  // namespace

std::size_t raise_descriptor_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  return ::setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

std::size_t default_memory_limit() {
  const std::size_t usable =
      std::min({static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE)),
                tightest_cgroup_limit("", "memory.max"), tightest_cgroup_limit("", "memory.high"),
                tightest_cgroup_limit("memory", "memory.limit_in_bytes"), resource_limit(RLIMIT_AS),
                resource_limit(RLIMIT_DATA)});
  return std::max(usable / 2, kLeastMemoryLimit);
}

void limit_memory(EngineOptions& options, std::size_t bytes) {
  options.memory_bytes = bytes;
  options.hold_bytes = bytes / 4;
}

unsigned default_workers() {
  return std::max<unsigned>(1, std::min<std::uint64_t>(cores_by_affinity(), cores_by_quota()));
}

}  // namespace weir
