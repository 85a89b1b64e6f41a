#pragma once

#include <future>
#include <optional>

#include "kafka/committer.h"
#include "kafka/intake.h"

namespace weir {

/// An instance's time with some units, from restoring them to losing them or handing them on. It decides when
/// they commit. Members throw KafkaError, after which it is of no more use.
class Tenure {
 public:
  struct Parts {
    const KafkaSetup& setup;
    const Assignment& assignment;
    GroupConsumer& consumer;
    Committer& committer;
    LocalOutputs& outputs;
  };

  Tenure(KafkaUnits units, Parts parts);

  const KafkaUnits& units() const { return units_; }
  const Intake& intake() const { return intake_; }
  std::size_t outbox_bytes() const;
  /// How long the last commit took, with any snapshot.
  Duration commit_cost() const { return commit_cost_; }

  /// Does a few milliseconds of work, or waits that long for some.
  void step();
  void commit(bool is_last = false);
  /// Commits all that is done, so that the next owner repeats nothing.
  void hand_on();
  /// Has this instance's alertmanager sinks start or stop keeping up the units' alerts.
  void hand_over_alerts(MatchNews news);

 private:
  struct Securing {
    std::uint64_t round = 0;
    Time since = 0;
    std::function<bool()> step;
    std::future<bool> outcome;
  };

  Duration expected_commit_cost() const;
  bool is_commit_due();
  void transact(const Committer::Commits& commits) const;
  void push_outboxes();
  void empty_outboxes(Duration delay);

  Parts parts_;
  KafkaUnits units_;
  Intake intake_;
  Time committed_at_;
  Duration commit_cost_ = 0;
  Duration backlog_delay_ = 0;  ///< Of the next commit, as last worked out.
  std::uint64_t round_ = 0;     ///< Of pushing outboxes.
  std::optional<Securing> securing_;
  LimitedLog outbox_log_;
};

}  // namespace weir
