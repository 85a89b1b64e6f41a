#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "kafka/checkpoint_pieces.h"
#include "kafka/outbox.h"
#include "kafka/unit_input.h"
#include "kafka/unit_log.h"
#include "kafka/unit_output.h"

namespace weir {

/// One partition number of the keyed topics, with an engine of its own. For one thread at a time.
///
/// Its checkpoint is a part with a snapshot, and then a part for each later commit with what the engine was
/// given meanwhile. A new snapshot replaces them all once that is the cheaper thing to write.
class KafkaUnit {
 public:
  /// What goes into a transaction.
  struct Commit {
    std::string part;
    bool replaces = false;
    std::vector<std::vector<SinkBatch>> batches;  ///< By sink. Only for those that are topics.
  };

  /// Restores the checkpoint, if there is one, and has the present rules and tables take over. The setup must
  /// outlive it. Throws BadState, and LoadError for stored rules.
  KafkaUnit(std::int32_t number, const KafkaSetup& setup, const EngineOptions& options,
            const UnitRules& rules, const StoredCheckpoint& stored);

  std::int32_t number() const { return number_; }
  UnitInput& input() { return input_; }
  Outbox& outbox() { return outbox_; }
  const UnitOutput& output() const { return *output_; }
  const TableDigests& tables() const { return tables_; }
  CheckpointPlace& place() { return place_; }

  /// Waits until the engine has done all that it was given. Throws what stopped it.
  void flush() { engine_->flush(); }
  /// Returns once they are in force, and says what changed if the rules did. Rules for which a topic
  /// `must_read_again` need a new unit instead.
  std::optional<Reload> reload(const UnitRules& rules);

  /// Roughly how much a commit would now have to go through.
  std::uint64_t uncommitted_bytes() const;
  /// Reports the rejects, and gives what has happened since the last commit. If that is only the passing of
  /// time, it gives nothing, unless this is the last. The unit is of no more use if the commit fails.
  std::optional<Commit> prepare_commit(LocalOutputs& outputs, bool is_last);
  /// For when that commit has succeeded, before the engine is given more.
  void note_committed() { output_->settle_alerts(); }

  /// Adds what it has counted since the last call, and its gauges, to totals with the rules in force.
  void count(Statistics& totals);

 private:
  void start_engine(const Rules& rules, EngineOptions options);
  void restore(std::string_view parts, const Rules& present, const EngineOptions& options);
  void save_progress(Packer& out, bool is_whole);
  std::string write_snapshot();
  std::string write_entries(const UnitLog::Entries& entries);
  void allow_log();
  std::uint64_t offset_sum();

  std::int32_t number_;
  const KafkaSetup& setup_;
  CheckpointPlace place_;
  std::optional<Rules> rules_;
  TableDigests tables_;
  std::uint64_t snapshot_bytes_ = 0;  ///< Before compression, as is the next.
  std::uint64_t later_bytes_ = 0;
  std::uint64_t committed_offset_sum_ = 0;
  Statistics counted_;

  Outbox outbox_;
  UnitLog log_;
  std::optional<UnitOutput> output_;
  std::optional<Engine> engine_;
  UnitInput input_;  ///< Its senders must go before the engine.
};

}  // namespace weir
