#pragma once

#include <algorithm>
#include <array>
#include <limits>

#include "io/samples.h"
#include "io/wall_clock.h"

namespace weir {

/// The time from reading input to writing its records. Thread-safe, and takes a whole batch at once.
class LatencyHistogram {
 public:
  void add(Duration latency, std::uint64_t records) {
    const double seconds = in_seconds(std::max<Duration>(latency, 0));  // The wall clock can be set back.
    counts_[std::ranges::lower_bound(kBounds, seconds) - kBounds.begin()] += records;
    sum_ += seconds * static_cast<double>(records);
  }

  void sample(const SampleWriter& writer) const {
    std::vector<Sample::Bucket> buckets(kBounds.size());
    std::uint64_t total = 0;
    for (std::size_t i = 0; i < kBounds.size(); ++i) buckets[i] = {kBounds[i], total += counts_[i]};
    writer.histogram("weir_latency_seconds", std::move(buckets), sum_,
                     "Time from reading the input that released a record to writing it to a sink.");
  }

 private:
  static constexpr std::array kBounds{
      0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025,
      0.05,   0.1,     0.25,   0.5,   1.0,    2.5,   10.0, std::numeric_limits<double>::infinity()};

  std::array<Count, kBounds.size()> counts_{};
  std::atomic<double> sum_{0};
};

}  // namespace weir
