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

  // Saving and restoring.
  const Senders& senders() const { return senders_; }
  std::uint64_t last_root() const { return rounds_.last_root(); }
  Time wall_time() const { return wall_time_; }
  std::vector<const Run*> held() const { return order_->held(); }
  std::size_t held_bytes() const { return order_->held_bytes(); }
  /// All but what is held.
  void save(Packer& out) const;
  /// See `restore_content` for `senders`. The next `take` gives the round that settles what is restored.
  void restore(Unpacker& in, Senders& senders);
  void hold_again(const std::shared_ptr<Chunk>& chunk);
  /// Before `restore`, at a reload.
  void take_over_pause(const Sequencer& earlier) { rounds_.pause_state_rules(earlier.rounds_.is_paused()); }
  void continue_counting(std::map<std::string, SourceStatistics> sources) { sources_ = std::move(sources); }

  // Any thread may call these at any time.
  void add_statistics(Statistics& statistics) const;
  /// Whether reading more from this sender would only add to much that already waits for slower ones.
  bool is_too_far_ahead(const SenderState& sender) const;

 private:
  void take(const std::shared_ptr<Chunk>& chunk);
  void open(const std::shared_ptr<SenderState>& sender, Time now);
  void tick(Time now);
  void add_upkeep(Upkeep::Kind kind, std::string_view table);
  void take_stateless_records(const std::shared_ptr<Chunk>& chunk);
  void take_lines(const std::shared_ptr<Chunk>& chunk);
  void note_late(const Chunk& chunk, std::uint32_t object, Duration lateness);
  void reject(const Chunk& chunk, const Chunk::BadLine& bad);

  const Network& network_;
  std::size_t most_held_for_others_;
  RoundBuilder rounds_;
  std::unique_ptr<Order> order_;
  Senders senders_;  ///< Those that are open, or abandoned and not yet quiet.
  bool has_abandoned_ = false;
  std::uint64_t objects_ = 0;
  Time wall_time_ = 0;
  std::atomic<Time> clock_{kNoTime};
  std::atomic<std::size_t> held_bytes_{0};

  mutable std::mutex statistics_mutex_;
  std::map<std::string, SourceStatistics> sources_;
  std::vector<std::uint64_t> late_skips_;  ///< By rule.
};

}  // namespace weir
