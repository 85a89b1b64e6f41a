#pragma once

#include <librdkafka/rdkafka.h>

#include <functional>
#include <memory>
#include <stdexcept>
#include <string_view>

#include "io/kafka_settings.h"

namespace weir {

/// A request to Kafka has failed. A later one may work.
class KafkaError : public std::runtime_error {
 public:
  KafkaError(std::string_view doing, std::string_view cause);
};

/// These throw KafkaError, with "cannot DOING: CAUSE". The second frees the error, which may be null.
void check_kafka(rd_kafka_resp_err_t code, std::string_view doing);
void check_kafka(rd_kafka_error_t* error, std::string_view doing);

template <auto Destroy>
struct KafkaDeleter {
  void operator()(auto* object) const { Destroy(object); }
};

/// Owns one of librdkafka's objects.
template <typename Object, auto Destroy>
using KafkaOwner = std::unique_ptr<Object, KafkaDeleter<Destroy>>;

using KafkaClient = KafkaOwner<rd_kafka_t, rd_kafka_destroy>;

/// A client with these properties, and then the user's, whose warnings go to the log. It connects in the
/// background. `prepare` may add callbacks. Throws std::runtime_error if the settings cannot be used.
KafkaClient open_kafka_client(rd_kafka_type_t type, const KafkaSettings& settings, KafkaProperties properties,
                              const std::function<void(rd_kafka_conf_t*)>& prepare = {});

inline int in_milliseconds(Duration duration) { return static_cast<int>(duration / kMillisecond); }

}  // namespace weir
