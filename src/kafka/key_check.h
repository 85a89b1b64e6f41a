#pragma once

#include <span>
#include <vector>

#include "sources/source.h"
#include "weir/diagnostic.h"
#include "weir/rules.h"

namespace weir {

/// Whether a daemon with these sources runs as units of a Kafka group.
bool reads_kafka(std::span<const SourceConfig> sources);

/// The errors in sources that do not go together or with the rules, and in each rule that could give other
/// records on separate partitions than on all of them together. None unless `reads_kafka`.
std::vector<Diagnostic> check_kafka_keys(std::span<const SourceConfig> sources, const Rules& rules);

}  // namespace weir
