#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "io/wall_clock.h"
#include "metrics/metrics.h"

namespace weir {
namespace {

const Time kProcessStart = wall_time();

double cpu_seconds() {
  timespec used{};
  ::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  return in_seconds(used.tv_sec * kSecond + used.tv_nsec);
}

}  // namespace

void sample_process(const SampleWriter& writer) {
  writer.with("version", WEIR_VERSION).gauge("weir_build_info", 1, "The version of weir, as a label.");
  writer.gauge("process_start_time_seconds", in_seconds(kProcessStart),
               "When the process started, in Unix time.");
  writer.counter("process_cpu_seconds_total", cpu_seconds(), "User and system CPU time.");

  std::uint64_t virtual_pages = 0;
  std::uint64_t resident_pages = 0;
  if (std::ifstream("/proc/self/statm") >> virtual_pages >> resident_pages) {
    const auto page_bytes = static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
    writer.gauge("process_virtual_memory_bytes", virtual_pages * page_bytes, "Virtual memory.");
    writer.gauge("process_resident_memory_bytes", resident_pages * page_bytes, "Resident memory.");
  }

  std::error_code error;
  if (const std::filesystem::directory_iterator open("/proc/self/fd", error); !error) {
    // Less the one that lists them.
    writer.gauge("process_open_fds", std::distance(begin(open), end(open)) - 1, "Open file descriptors.");
  }
  if (rlimit limit{}; ::getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    writer.gauge("process_max_fds", limit.rlim_cur, "The limit on open file descriptors.");
  }
}

}  // namespace weir
