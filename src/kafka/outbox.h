#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>

#include "core/packing.h"
#include "kafka/setup.h"

namespace weir {

/// A unit's records for the LocalOutputs. They are committed with its checkpoint before a sink sees them, and
/// stay there until the sink has them for good. So whoever owns the unit next repeats the very same records,
/// and none comes from work that was never committed.
class Outbox {
 public:
  void add(const std::string& sink, SinkBatch batch);
  /// Pushes those that it has not pushed yet. `round` must never go down.
  void push(const std::vector<UnitSink>& sinks, LocalOutputs& outputs, std::uint64_t round);
  /// Drops those that were pushed in this round or before.
  void release(std::uint64_t round);

  std::size_t bytes() const { return bytes_; }
  /// Since the last `save`.
  bool has_changed() const { return dropped_ > 0 || saved_ < letters_.size(); }

  /// All of it, or else what has changed.
  void save(Packer& out, bool is_whole);
  void restore(Unpacker& in);

 private:
  struct Letter {
    std::string sink;
    std::shared_ptr<const SinkBatch> batch;
    std::uint64_t round = 0;
  };

  void drop_first();

  std::deque<Letter> letters_;
  std::size_t pushed_ = 0;  ///< These are the first, as are the saved.
  std::size_t saved_ = 0;
  std::size_t dropped_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace weir
