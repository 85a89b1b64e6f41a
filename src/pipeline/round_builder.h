#pragma once

#include <memory>
#include <vector>

#include "core/packing.h"
#include "pipeline/chunk.h"

namespace weir {

/// Objects of one chunk, next to each other and in time order.
struct Run {
  std::shared_ptr<Chunk> chunk;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  Time first_time() const { return chunk->arrivals[begin].time; }
  /// The end of the objects whose time is before `time`.
  std::uint32_t end_before(Time time) const;
};

/// Gives objects their places in the order of processing, and packs them into rounds.
class RoundBuilder {
 public:
  /// The objects come next. See Slice for `floor` and `ceiling`.
  void add(Run run, Time floor = kNoTime, Time ceiling = kNever);
  /// The run begins at this time, with no object.
  void start(Time clock);
  /// Until `restart`, the clock only stands in.
  void make_provisional() { is_provisional_ = true; }
  /// The clock has come this far.
  void advance(Time clock);
  /// The run begins again with the next object, whose time may be before the clock.
  void restart();
  Time clock() const { return clock_; }
  bool has_started() const { return has_started_; }
  /// Comes next, as a round of its own.
  void add_upkeep(Upkeep::Kind kind, TypeId type = 0);
  /// From the next round on.
  void pause_state_rules(bool is_paused);
  bool is_paused() const { return is_paused_; }

  std::uint64_t last_root() const { return next_root_ - 1; }
  void continue_after(std::uint64_t root) { next_root_ = root + 1; }
  /// Where the clock stands, and how it came to.
  void save(Packer& out) const { out(starts_, has_started_, is_provisional_, clock_); }
  void restore(Unpacker& in);

  /// The round that is being filled.
  Round& current();
  /// The input that is being handled was handed in at this wall time.
  void set_wall_time(Time now) { wall_time_ = now; }
  std::vector<std::unique_ptr<Round>> take();

 private:
  std::vector<std::unique_ptr<Round>> rounds_;
  bool is_open_ = false;
  bool starts_ = true;
  bool has_started_ = false;
  bool is_provisional_ = false;
  bool is_paused_ = false;
  Time clock_ = kNoTime;
  Time wall_time_ = 0;
  std::uint64_t next_root_ = 1;
};

}  // namespace weir
