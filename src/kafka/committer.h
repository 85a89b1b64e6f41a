#pragma once

#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "io/samples.h"
#include "kafka/unit.h"

namespace weir {

/// Writes units' records, checkpoints and offsets in one transaction. For one thread at a time, but for
/// `sample`.
class Committer {
 public:
  using Commits = std::vector<std::pair<KafkaUnit*, KafkaUnit::Commit>>;

  /// The setup and the outputs must outlive it.
  Committer(const KafkaSetup& setup, LocalOutputs& outputs);

  // These throw KafkaError.
  /// Ends, one way or the other, a transaction that has failed, and readies the next.
  void connect(Duration longest_transaction = 0);
  /// If it throws, the transaction may or may not have been committed.
  void commit(const Commits& commits, const Assignment& assignment);

  void sample(const SampleWriter& writer) const;

 private:
  struct SinkCounts {
    Count written{0};
    Count refused{0};
  };

  void transact(const Commits& commits, const Assignment& assignment);
  void send_messages(const Commits& commits);
  std::size_t send_batch(std::size_t sink, const SinkBatch& batch);
  void send_offsets(const Commits& commits, const Assignment& assignment);
  void note_committed(const Commits& commits);
  void insist(std::string_view doing, const std::function<rd_kafka_error_t*(int milliseconds)>& request);

  const KafkaSetup& setup_;
  LocalOutputs& outputs_;
  std::string transactional_id_;
  Duration timeout_ = 0;
  std::optional<KafkaProducer> producer_;
  Arena arena_;
  std::vector<std::pair<std::size_t, std::string_view>> refused_;  ///< In this transaction, with their sinks.

  std::deque<SinkCounts> sinks_;
  Count commits_{0};
  Count snapshots_{0};
  Count checkpoint_bytes_{0};
};

}  // namespace weir
