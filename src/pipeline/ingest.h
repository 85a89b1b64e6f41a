#pragma once

#include <atomic>
#include <vector>

#include "core/counter.h"
#include "pipeline/chunk.h"
#include "pipeline/object_reader.h"
#include "rete/rule_errors.h"

namespace weir {

/// Turns a chunk's lines into arrivals, and into the items that the alpha network sends to shards.
/// One for each worker.
class Ingest final : ObjectReader::Visitor {
 public:
  Ingest(const Network& network, const AlphaNetworks& alpha, Seat seat, EngineOptions::Input input);

  void parse(Chunk& chunk);

  // Any thread may call these at any time.
  void add_statistics(Statistics& statistics) const;
  bool has_seen(std::size_t field) const { return seen_[field].load(std::memory_order_relaxed); }

 private:
  /// What an object may not do, for want of a time or a key.
  struct Faults {
    bool no_time = false;
    bool bad_time = false;
    bool null_key = false;
  };

  void object(const ObjectReader::Line& line, Value* slots) override;
  void reject(const ObjectReader::Line& line, RejectReason reason, std::string_view cause) override;

  void table_row(const ObjectReader::Line& line, const Value* slots);
  void arrive(const ObjectReader::Line& line, Time own_time);
  /// Makes the items of the latest arrival for one port.
  void send_to(PortId id, Time own_time);
  Faults diagnose(const ObjectReader::Line& line, const Value* slots, std::span<const std::uint32_t> types,
                  Time time);
  bool has_null_key(TypeId type, const Value* slots) const;
  bool is_barred(const Port& port, const Value* slots, Faults faults) const;
  void charge_errors(PortId port, std::uint64_t errors);

  const Network& network_;
  Seat seat_;
  bool is_stream_;
  bool has_time_;
  ObjectReader reader_;
  AlphaNetwork::Matcher matcher_;
  Arena scratch_;
  Context context_{.arena = &scratch_};
  std::vector<RuleErrors> rule_errors_;
  std::vector<std::atomic<bool>> seen_;
  std::vector<std::size_t> unseen_;

  Chunk* chunk_ = nullptr;
  std::optional<TypeId> table_;
  Time latest_usable_ = kNever;
  Time previous_time_ = kNoTime;
  Time time_without_field_ = kNoTime;  ///< Of an object for which the rules name no `time`.
  /// Of the last chunk, to size the next one's vectors.
  double objects_per_byte_ = 0;
  std::vector<double> items_per_byte_;  ///< By lane.
};

}  // namespace weir
