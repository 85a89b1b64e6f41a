#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <vector>

#include "rete/memory_access.h"
#include "rete/trail.h"

namespace weir {

class Timers;

/// Rows that each come due a fixed time after their `time`. Those added in order cost O(1).
/// It owns the rows that it is given, and frees each when it is done with it.
class Timeline {
 public:
  /// Of the timers due at one instant, all expiries come first.
  enum class Phase : std::uint8_t { expire, resume };
  /// Must take the row out of every other structure, and destroy its extension.
  using Due = std::function<void(Row&)>;

  /// `index`, if any, holds the rows too, and is fetched ahead of them.
  Timeline(Timers& timers, Phase phase, RowPool& pool, Duration delay, const Index* index, Due due);
  Timeline(const Timeline&) = delete;
  Timeline& operator=(const Timeline&) = delete;
  ~Timeline();

  /// What is due leads along this trail too.
  void fetch_also(Trail trail) { also_ = std::move(trail); }

  void add(Row& row) {
    if (row.time >= latest_) [[likely]] {
      latest_ = row.time;
      in_order_.push_back(&row);
    } else {
      add_out_of_order(row);
    }
    if (due_at(row) < scheduled_at_) [[unlikely]]
      schedule(due_at(row));
  }

  /// The row will not come due. It must be out of every other structure, with its extension destroyed.
  void cancel(Row& row);

  /// Gives the row that is due first to `drop`, which must do as a Due does. False if there is none.
  bool drop_first(const Due& drop);

  /// With one of the same delay, whose pool is swapped too.
  void swap(Timeline& other) noexcept;

  template <class Visit>
  void for_each(Visit visit) const {
    const auto visit_live = [&](Row* row) {
      if (!row->is_retired()) visit(*row);
    };
    for (Row* row : in_order_) visit_live(row);
    for (Row* row : out_of_order_) visit_live(row);
  }

 private:
  friend class Timers;

  Time due_at(const Row& row) const { return after(row.time, delay_); }
  void add_out_of_order(Row& row);
  void schedule(Time time);
  /// Runs what is due, and gives the time of the next.
  Time run(Time now);
  Row* first() const;
  void pop(const Row* row);
  void fetch_ahead() const;
  void finish(Row& row, const Due& due);

  Timers& timers_;
  RowPool& pool_;
  const Index* index_;
  Trail also_;
  Due due_;
  Duration delay_;
  Phase phase_;
  Time scheduled_at_ = kNever;
  std::size_t heap_index_ = 0;
  Time latest_ = kNoTime;
  std::deque<Row*> in_order_;
  std::vector<Row*> out_of_order_;  ///< A heap.
  std::size_t cancelled_ = 0;
  std::size_t popped_ = 0;
};

/// All the timelines of a shard, by when each is next due.
class Timers {
 public:
  Time next() const { return next_; }
  /// Runs all that is due at `next()`.
  void run_next();
  /// Moves everything that is set by this much.
  void shift(Duration distance);

 private:
  friend class Timeline;

  static bool precedes(const Timeline* left, const Timeline* right);
  void sift(Timeline& timeline);

  Time next_ = kNever;
  /// Each knows its place, so it can move when its time changes. The standard heap cannot do that. Boost's
  /// mutable one sinks an entry past all its equals, and timelines are often due together, or never.
  std::vector<Timeline*> heap_;
};

/// Timers that each belong to something else, which can cancel them.
template <class Owner>
class Alarms {
 public:
  Alarms(Timers& timers, Timeline::Phase phase, Counter& bytes, std::function<void(Owner&)> ring)
      : pool_(sizeof(Owner*), 0, bytes),
        timeline_(timers, phase, pool_, 0, nullptr,
                  [ring = std::move(ring)](Row& row) { ring(*row.extension<Owner*>()); }) {}

  /// The result is valid until it rings or is cancelled.
  Row* set(Owner& owner, Time time) {
    Row* const alarm = pool_.make(nullptr, time, {}, &owner);
    timeline_.add(*alarm);
    return alarm;
  }

  void cancel(Row*& alarm) {
    if (alarm != nullptr) timeline_.cancel(*std::exchange(alarm, nullptr));
  }

  void swap(Alarms& other) noexcept {
    pool_.swap(other.pool_);
    timeline_.swap(other.timeline_);
  }

 private:
  RowPool pool_;
  Timeline timeline_;
};

/// Keys that each stay for a fixed time, with any values after them.
class ExpiringKeys {
 public:
  ExpiringKeys(Timers& timers, std::uint32_t key_width, std::uint32_t width, Duration stay, Counter& bytes)
      : stay_(stay),
        pool_(0, width, bytes),
        index_(key_width, bytes),
        timeline_(timers, Timeline::Phase::expire, pool_, stay, &index_,
                  [this](Row& row) { index_.erase(row); }) {}

  void add(const Value* values, Time now) {
    Row& row = *pool_.make(values, now, {});
    index_.insert(row);
    timeline_.add(row);
  }

  bool drop_oldest() {
    return timeline_.drop_first([this](Row& row) { index_.erase(row); });
  }

  /// The one that was added last, or null.
  const Row* find(const Value* key) { return index_.newest(key); }

  void swap(ExpiringKeys& other) noexcept {
    pool_.swap(other.pool_);
    index_.swap(other.index_);
    timeline_.swap(other.timeline_);
  }

  /// `now` is the clock. Keys that have had their time are not restored.
  MemoryAccess access(Time now) {
    return {.list = lister_of(timeline_),
            .restore =
                [this, now](const Value* values, Time time, Age) {
                  if (after(time, stay_) > now) add(values, time);
                },
            .index = &index_};
  }

 private:
  Duration stay_;
  RowPool pool_;
  Index index_;
  Timeline timeline_;
};

}  // namespace weir
