#include "pipeline/watermarks.h"

#include <algorithm>

namespace weir {
namespace {

/// A sender further behind the highest watermark than this holds the clock only while it has input waiting.
constexpr Duration kFarBehind = kMinute;
/// By this many ticks, a sender that had input waiting has had its turn to be read.
constexpr int kTicksPerTurn = 3;
/// How long a sender that has just opened is given to send something.
constexpr Duration kAfterOpening = kSecond;

Time watermark_at(const SenderState& sender, Time now) {
  return after(std::min(sender.newest, now), -sender.options.reorder);
}

}  // namespace

void Watermarks::open(SenderState& sender, Time now) {
  longest_reorder_ = std::max(longest_reorder_, sender.options.reorder);
  expect_more(sender, true);
  // Opening is not activity, or health checks would keep a dead stream from falling quiet.
  sender.last_heard = now;
  if (sender.options.idle == kNever) {
    all_quiet_at_ = kNever;
  } else {
    longest_idle_ = std::max(longest_idle_, sender.options.idle);
  }
  // Not the clock itself: then a run of overlapping silent connections would hold it for ever.
  sender.watermark = lowest(false);
  activate(sender);
}

void Watermarks::activate(SenderState& sender) {
  sender.holds_clock = true;
  active_.emplace(sender.watermark.load(std::memory_order_relaxed), &sender);
}

void Watermarks::expect_more(SenderState& sender, bool more) {
  sender.unread_ticks = more ? kTicksPerTurn : 0;
}

void Watermarks::close(SenderState& sender) {
  sender.holds_clock = false;
  active_.erase({sender.watermark, &sender});
}

void Watermarks::heard(SenderState& sender, Time now) {
  note_activity(sender, now);
  set(sender, watermark_at(sender, now));
}

void Watermarks::note_activity(SenderState& sender, Time now) {
  sender.last_heard = std::max(sender.last_heard, now);
  all_quiet_at_ = std::max(all_quiet_at_, after(now, sender.options.idle));
}

void Watermarks::set(SenderState& sender, Time watermark) {
  close(sender);
  sender.watermark.store(watermark, std::memory_order_relaxed);
  activate(sender);
  highest_ = std::max(highest_, watermark);
}

Time Watermarks::lowest(bool with_silent) const {
  for (const auto& [watermark, sender] : active_) {
    if (!with_silent && sender->newest == kNoTime) continue;
    const bool has_unread = sender->unread_ticks > 0 || sender->is_held_back;
    if (has_unread || watermark >= after(highest_at_ticks_.front(), -kFarBehind)) return watermark;
  }
  return highest_;
}

bool Watermarks::falls_quiet(SenderState& sender, Time now) {
  // To be held back is not to be silent.
  if (std::exchange(sender.was_held_back, sender.is_held_back)) {
    expect_more(sender, true);
    note_activity(sender, now);
  }
  const Duration silence = now - sender.last_heard;
  const bool has_sent = sender.newest != kNoTime;
  if (sender.unread_ticks > 0 && (has_sent || silence >= kAfterOpening)) --sender.unread_ticks;
  return silence >= sender.options.idle && (sender.unread_ticks == 0 || !has_sent);
}

Time Watermarks::drift(Time clock, Time now) {
  const Time quiet_since = std::max(std::exchange(last_tick_, now), all_quiet_at_);
  if (clock == kNoTime || quiet_since >= now) return clock;
  return std::max(clock, std::min(after(clock, now - quiet_since), now - longest_reorder_));
}

Time Watermarks::tick(Time clock, Time now) {
  highest_at_ticks_ = {highest_at_ticks_[1], highest_at_ticks_[2], highest_};
  // A copy, as both `close` and `set` change the set.
  for (const auto& [watermark, sender] : std::vector(active_.begin(), active_.end())) {
    if (falls_quiet(*sender, now)) {
      close(*sender);
    } else if (sender->newest != kNoTime && watermark_at(*sender, now) > watermark) {
      set(*sender, watermark_at(*sender, now));  // It was ahead of the wall clock.
    }
  }
  return drift(std::max(clock, lowest()), now);
}

void Watermarks::resume(Time now, bool follows_wall) {
  all_quiet_at_ = follows_wall ? after(now, longest_idle_) : kNever;
  last_tick_ = now;
  for (const auto& [watermark, sender] : active_) note_activity(*sender, now);
}

void Watermarks::save(Packer& out) const {
  out(highest_, all_quiet_at_, last_tick_, longest_reorder_, longest_idle_);
  for (const Time highest : highest_at_ticks_) out(highest);
}

void Watermarks::restore(Unpacker& in, const Senders& senders) {
  for (Time* time : {&highest_, &all_quiet_at_, &last_tick_, &longest_reorder_, &longest_idle_})
    *time = in.integer();
  for (Time& highest : highest_at_ticks_) highest = in.integer();
  for (const auto& [number, sender] : senders) {
    if (sender->holds_clock) activate(*sender);
  }
}

}  // namespace weir
