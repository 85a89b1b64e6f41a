#pragma once

#include <cstdint>
#include <string>

#include "io/kafka_client.h"
#include "kafka/setup.h"

// These throw KafkaError for what may pass, such as a missing topic, and std::runtime_error for what will
// not.

namespace weir {

/// With the default replication. It is no error if the topic is there.
void create_topic(rd_kafka_t* client, const std::string& name, std::int32_t partitions,
                  const KafkaProperties& properties);

std::int32_t count_partitions(rd_kafka_t* client, const std::string& topic);

/// Fills in each topic's partitions, checks that the keyed ones have the same number, and gives that.
std::int32_t survey_topics(rd_kafka_t* client, std::vector<KafkaTopic>& topics);

/// Creates the topic of the checkpoints, or checks the one that is there.
void prepare_checkpoint_topic(rd_kafka_t* client, const KafkaSettings& settings, std::int32_t units);

}  // namespace weir
