#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/packing.h"
#include "kafka/feed.h"

namespace weir {

/// Whether new rules declare a broadcast topic's type differently, so that it must be read again.
bool must_read_again(const KafkaSourceOptions& source, const Rules& before, const Rules& now);

/// All of a unit's partitions, and the order in which its engine is given them.
class UnitInput {
 public:
  struct Partition {
    Feed feed;
    std::unique_ptr<Sender> sender;  ///< Of a keyed topic.
    bool takes_tombstones = false;
    bool is_paused = false;
    std::int64_t end = 0;           ///< As last seen.
    std::int64_t goal = 0;          ///< An earlier end, which tells whether the fetches keep up.
    std::int64_t end_at_start = 0;  ///< Events wait until a broadcast topic is loaded to here.
  };

  /// The topics must outlive it.
  UnitInput(const std::vector<KafkaTopic>& topics, std::int32_t unit);

  std::vector<Partition>& partitions() { return partitions_; }
  std::span<Partition> keyed() { return std::span(partitions_).first(keyed_); }
  void save_cursors(Packer& out) const;
  void restore_cursors(Unpacker& in);

  /// Takes up the senders that the engine has restored, and opens the others. It must outlive this.
  void connect(Engine& engine, Time now);
  void use(const Rules& rules);

  /// Gives the engine what it may have now. True if that was anything.
  bool feed(Time now, bool with_events);
  /// `asked_at` is when the partitions' ends were asked for. No partition that is short of its end, nor any
  /// after an outage, counts as quiet.
  void tick(Time asked_at, bool follows_outage);

  /// Replaces the sender and line of a reject by its partition and offset.
  void locate(Reject& reject) const;

 private:
  bool feed_broadcast(Partition& partition, Time now);
  bool feed_merged(Time now);
  bool is_loading() const;

  std::vector<Partition> partitions_;  ///< The keyed ones first.
  std::size_t keyed_ = 0;
  Engine* engine_ = nullptr;
  std::optional<TimeScanner> scanner_;  ///< Only where topics are merged.
};

}  // namespace weir
