#pragma once

#include <memory>
#include <vector>

#include "pipeline/ingest.h"
#include "rete/memory_limit.h"

namespace weir {

/// The work of the pipeline, without its threads: every worker's parser and shards. Each function says who
/// may call it; the scheduler sees to that.
class Stages {
 public:
  Stages(const Network& network, const EngineOptions& options);

  /// How many stages a round goes through.
  std::size_t count() const { return stages_.size(); }

  /// Only on that worker's thread.
  void parse(Chunk& chunk, std::uint32_t worker);
  void prepare(Round& round) const;
  /// One thread at a time for each shard, round after round, once the stage before is merged.
  void run(Round& round, std::size_t stage, std::uint32_t worker);
  /// Round after round, once all the stage's shards have run.
  void merge(Round& round, std::size_t stage);

  /// Any thread, at any time.
  void add_statistics(Statistics& statistics) const;

 private:
  using Shards = std::vector<std::unique_ptr<Shard>>;
  struct Stage {
    Shards shards;
    StageMerger merger;
  };

  Shards make_shards(std::uint32_t stage, const EngineOptions& options);

  const Network& network_;
  AlphaNetworks alpha_;
  MemoryBudget budget_;
  std::vector<std::unique_ptr<Ingest>> ingests_;
  Shards stateless_;  ///< Where input waits for order, these run as a chunk is parsed, and are no stage of a
                      ///< round.
  std::vector<Stage> stages_;
};

}  // namespace weir
