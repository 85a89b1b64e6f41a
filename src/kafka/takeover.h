#pragma once

#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "kafka/unit.h"

namespace weir {

using KafkaUnits = std::vector<std::unique_ptr<KafkaUnit>>;

/// Restores these units from their checkpoints, and sets each of their feeds at its next offset. None if the
/// consumer has news first. Throws KafkaError, and std::runtime_error if the stored state cannot be used.
std::optional<KafkaUnits> take_over(const std::set<std::int32_t>& numbers, GroupConsumer& consumer,
                                    const KafkaSetup& setup, const UnitRules& rules);

}  // namespace weir
