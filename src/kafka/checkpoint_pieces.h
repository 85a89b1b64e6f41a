#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "io/kafka_producer.h"
#include "kafka/group_consumer.h"

// A unit's checkpoint is cut into messages in its own partition of the checkpoint topic. Their keys are
// GROUP/0, GROUP/1 and so on, and each value is a checksum and then the bytes.

namespace weir {

/// Where a checkpoint is in its partition. It is committed as the metadata of the unit's offsets, so that the
/// next owner reads nothing older, and knows when it has read all.
struct CheckpointMark {
  std::int64_t first = 0;
  std::int64_t last = -1;

  std::string text() const;
  static std::optional<CheckpointMark> parse(std::string_view text);
};

struct CheckpointPlace {
  CheckpointMark mark;
  std::size_t pieces = 0;
};

struct StoredCheckpoint {
  CheckpointPlace place;
  std::string parts;  ///< Empty if the unit has never had one.
};

/// Queues a part that replaces or extends what is there, and gives the number of messages: its pieces come
/// last, after tombstones for those that it makes obsolete. Updates `pieces`. Throws KafkaError.
std::size_t send_checkpoint_part(KafkaProducer& producer, const KafkaSettings& settings, std::int32_t unit,
                                 std::string_view part, bool replaces, std::size_t& pieces);

/// The checkpoints of these units. None if the consumer has news first. Throws KafkaError and BadState.
std::optional<std::map<std::int32_t, StoredCheckpoint>> fetch_checkpoints(
    GroupConsumer& consumer, const KafkaSettings& settings,
    const std::map<std::int32_t, std::optional<CheckpointMark>>& marks);

}  // namespace weir
