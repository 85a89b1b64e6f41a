#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "io/kafka_settings.h"
#include "io/reloading.h"
#include "sinks/kafka_sink.h"
#include "sinks/sink_batch.h"
#include "sources/kafka_source.h"

namespace weir {

struct KafkaTopic {
  std::string source;
  KafkaSourceOptions options;
  std::int32_t partitions = 0;  ///< Known once the cluster has been asked.
};

struct UnitSink {
  std::string name;
  bool follows_matches = false;
  std::shared_ptr<const KafkaTarget> kafka;  ///< Null for one of the LocalOutputs.
};

/// What an instance is to do.
struct KafkaSetup {
  std::shared_ptr<const KafkaSettings> settings;
  std::vector<KafkaTopic> topics;
  std::vector<UnitSink> sinks;
  EngineOptions engine;  ///< Its workers and memory are shared out among the units.
};

/// What a reload replaces.
struct UnitRules {
  Rules rules;
  /// Loads the tables that differ from what the engine has, and says what it has then. State rules see
  /// that, and what `first` does, as one change. For any thread.
  std::function<TableDigests(Engine&, const TableDigests&, const std::function<void()>& first)> fill_tables;
};

/// The sinks that no transaction covers, the rejects and the log. For the instance's thread.
class LocalOutputs {
 public:
  virtual ~LocalOutputs() = default;
  virtual void push(std::string_view sink, const std::shared_ptr<const SinkBatch>& batch) = 0;
  /// Gives a step for any thread, which may block. If that gives true, all that was pushed before this call
  /// is delivered or in a synced spool.
  virtual std::function<bool()> securing() = 0;
  virtual void reject(const Reject& reject) = 0;
  virtual void runaway(const std::vector<std::string>& rules) = 0;
  /// A unit had been checkpointed with other rules.
  virtual void reloaded(const Reload& reload) = 0;
  // These are about Kafka sinks, and may come from a second thread. A committed batch includes what is
  // refused.
  virtual void refused(std::string_view sink, std::string_view cause, std::string_view record) = 0;
  virtual void committed(const SinkBatch& batch) = 0;
};

}  // namespace weir
