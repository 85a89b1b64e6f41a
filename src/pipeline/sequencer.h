#pragma once

#include <mutex>

#include "pipeline/order.h"

namespace weir {

/// The one serial part of the pipeline: takes parsed chunks in the order that they were handed in, accounts
/// for their objects and rejects, and makes rounds of them. For one thread at a time.
class Sequencer {
 public:
  Sequencer(const Network& network, const EngineOptions& options);

  /// With `needs_round` it gives at least one, if only an empty one. Throws OutOfOrder.
  std::vector<std::unique_ptr<Round>> take(std::span<const std::shared_ptr<Chunk>> chunks, bool needs_round);

  // Any thread may call these at any time.
  void add_statistics(Statistics& statistics) const;
  /// Whether reading more from this sender would only add to much that already waits for slower ones.
  bool is_too_far_ahead(const SenderState& sender) const;

 private:
  void take(const std::shared_ptr<Chunk>& chunk);
  void take_lines(const std::shared_ptr<Chunk>& chunk);
  void note_late(const Chunk& chunk, std::uint32_t object, Duration lateness);
  void reject(const Chunk& chunk, const Chunk::BadLine& bad);

  const Network& network_;
  std::size_t most_held_for_others_;
  RoundBuilder rounds_;
  std::unique_ptr<Order> order_;
  std::atomic<Time> clock_{kNoTime};
  std::atomic<std::size_t> held_bytes_{0};

  mutable std::mutex statistics_mutex_;
  std::map<std::string, SourceStatistics> sources_;
  std::vector<std::uint64_t> late_skips_;  ///< By rule.
};

}  // namespace weir
