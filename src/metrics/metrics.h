#pragma once

#include <span>
#include <string>
#include <string_view>

#include "io/samples.h"
#include "weir/statistics.h"

namespace weir {

/// Every source gets all its series from the start, so that a rate sees the first increase.
void sample_engine(const Statistics& statistics, std::span<const std::string> sources, Time now,
                   const SampleWriter& writer);

/// The usual process_* metrics, and weir_build_info.
void sample_process(const SampleWriter& writer);

inline constexpr std::string_view kExpositionType = "text/plain; version=0.0.4; charset=utf-8";

/// Prometheus's text format.
std::string exposition(std::span<const Sample> samples);

}  // namespace weir
