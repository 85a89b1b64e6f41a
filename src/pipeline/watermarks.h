#pragma once

#include <absl/container/btree_set.h>

#include <array>

#include "core/packing.h"
#include "pipeline/chunk.h"

namespace weir {

/// How far the clock of a stream may go, given what its senders have sent and when. `now` is the wall clock.
class Watermarks {
 public:
  explicit Watermarks(bool follows_wall) : all_quiet_at_(follows_wall ? kNoTime : kNever) {}

  void open(SenderState& sender, Time now);
  void close(SenderState& sender);
  /// The sender has sent a usable time, and its `newest` is up to date.
  void heard(SenderState& sender, Time now);

  /// Says whether its last read may have left input waiting.
  static void expect_more(SenderState& sender, bool more);

  /// The lowest watermark that holds the clock; if none does, the highest there has been.
  Time lowest() const { return lowest(true); }

  /// Lets senders fall quiet, and gives where a clock that stands at `clock` is to be.
  Time tick(Time clock, Time now);
  /// Whether anything but input may move the clock.
  bool can_fall_quiet() const { return all_quiet_at_ != kNever; }
  /// The time since the last tick was downtime, so every sender is given its `idle` afresh.
  void resume(Time now, bool follows_wall);

  void save(Packer& out) const;
  void restore(Unpacker& in, const Senders& senders);

 private:
  Time lowest(bool with_silent) const;
  void set(SenderState& sender, Time watermark);
  void activate(SenderState& sender);
  void note_activity(SenderState& sender, Time now);
  /// Counts one tick for the sender.
  bool falls_quiet(SenderState& sender, Time now);
  /// While all senders are quiet, the clock runs at the pace of the wall clock, and stays behind it.
  Time drift(Time clock, Time now);

  absl::btree_set<std::pair<Time, SenderState*>>
      active_;  ///< By watermark: the open senders that are not quiet.
  Time highest_ = kNoTime;
  /// Oldest first. Only two ticks after one sender leapt ahead has every other had its turn to be read, and
  /// only then is it known to be far behind.
  std::array<Time, 3> highest_at_ticks_{kNoTime, kNoTime, kNoTime};
  Time all_quiet_at_;
  Time last_tick_ = kNoTime;
  Duration longest_reorder_ = 0;
  Duration longest_idle_ = 0;  ///< Short of kNever.
};

}  // namespace weir
