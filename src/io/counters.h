#pragma once

#include <array>

#include "weir/statistics.h"

// The statistics that only grow, for code that adds or subtracts them. SourceStatistics::rejects does too.

namespace weir {

inline constexpr std::array kRuleCounters{&RuleStatistics::firings, &RuleStatistics::errors,
                                          &RuleStatistics::suppressed, &RuleStatistics::late_skips,
                                          &RuleStatistics::shed};
inline constexpr std::array kSourceCounters{&SourceStatistics::objects, &SourceStatistics::untyped,
                                            &SourceStatistics::late};
inline constexpr std::array kEngineCounters{&Statistics::stale_writes, &Statistics::refused_keys};

}  // namespace weir
