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
  std::uint32_t workers() const { return static_cast<std::uint32_t>(ingests_.size()); }

  /// Only on that worker's thread.
  void parse(Chunk& chunk, std::uint32_t worker);
  void prepare(Round& round) const;
  /// One thread at a time for each shard, round after round, once the stage before is merged.
  void run(Round& round, std::size_t stage, std::uint32_t worker);
  /// Round after round, once all the stage's shards have run.
  void merge(Round& round, std::size_t stage);

  // Saving and restoring, while no round is under way.
  std::span<const std::unique_ptr<Shard>> shards_of(std::uint32_t stage) const;
  Time clock() const { return stages_.front().shards.front()->clock(); }
  std::uint64_t newest_age(std::uint64_t last_root) const;
  std::uint64_t state_bytes() const { return budget_.used; }
  void begin_restoring(Time clock, std::uint64_t newest_age, std::uint64_t last_root);
  /// Of the rules that do not wait for order, only those that are `owed` the objects meet them.
  void parse_again(Chunk& chunk, const std::vector<bool>& owed);
  void end_restoring();

  /// Any thread, at any time.
  void add_statistics(Statistics& statistics) const;

 private:
  using Shards = std::vector<std::unique_ptr<Shard>>;
  struct Stage {
    std::uint32_t number;
    Shards shards;
    StageMerger merger;
  };

  Shards make_shards(std::uint32_t stage, const EngineOptions& options);
  void run_stateless(Chunk& chunk, std::uint32_t worker, const std::vector<bool>* barred);

  const Network& network_;
  AlphaNetworks alpha_;
  MemoryBudget budget_;
  std::vector<std::unique_ptr<Ingest>> ingests_;
  Shards stateless_;  ///< Where input waits for order, these run as a chunk is parsed, and are no stage of a
                      ///< round.
  std::vector<Stage> stages_;
};

}  // namespace weir
