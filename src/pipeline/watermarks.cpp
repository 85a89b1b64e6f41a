#include "pipeline/watermarks.h"

#include <algorithm>

namespace weir {
namespace {

/// A sender further behind the highest watermark than this holds the clock only while it has input waiting.
constexpr Duration kFarBehind = kMinute;
/// How long input is presumed to be waiting after a large read, and after a sender opens.
constexpr Duration kAfterLargeRead = 100 * kMillisecond;
constexpr Duration kAfterOpening = kSecond;

Time watermark_at(const SenderState& sender, Time now) {
  return after(std::min(sender.newest, now), -sender.options.reorder);
}

}  // namespace

void Watermarks::open(SenderState& sender, Time now) {
  longest_reorder_ = std::max(longest_reorder_, sender.options.reorder);
  sender.may_have_more = true;
  // Opening is not activity, or health checks would keep a dead stream from falling quiet.
  sender.last_heard = now;
  if (sender.options.idle == kNever) all_quiet_at_ = kNever;
  // Not the clock itself: then a run of overlapping silent connections would hold it for ever.
  sender.watermark = lowest(false);
  active_.emplace(sender.watermark, &sender);
}

void Watermarks::close(SenderState& sender) { active_.erase({sender.watermark, &sender}); }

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
  active_.emplace(watermark, &sender);
  highest_ = std::max(highest_, watermark);
}

Time Watermarks::lowest(bool with_silent) const {
  for (const auto& [watermark, sender] : active_) {
    if (!with_silent && sender->newest == kNoTime) continue;
    const bool has_unread =
        sender->may_have_more || sender->held_back_until.load(std::memory_order_relaxed) == kNever;
    if (has_unread || watermark >= after(highest_, -kFarBehind)) return watermark;
  }
  return highest_;
}

Time Watermarks::tick(Time clock, Time now) {
  std::vector<SenderState*> quiet;
  std::vector<SenderState*> capped;
  for (const auto& [watermark, sender] : active_) {
    const Time held_back = std::min(sender->held_back_until.load(std::memory_order_relaxed), now);
    if (held_back > sender->last_heard) note_activity(*sender, held_back);
    const Duration silence = now - sender->last_heard;
    if (silence >= (sender->newest == kNoTime ? kAfterOpening : kAfterLargeRead))
      sender->may_have_more = false;
    if (silence >= sender->options.idle) {
      quiet.push_back(sender);
    } else if (sender->newest != kNoTime && watermark_at(*sender, now) > watermark) {
      capped.push_back(sender);
    }
  }
  for (SenderState* sender : quiet) close(*sender);
  for (SenderState* sender : capped) set(*sender, watermark_at(*sender, now));

  clock = std::max(clock, lowest());
  const Time quiet_since = std::max(std::exchange(last_tick_, now), all_quiet_at_);
  if (clock == kNoTime || quiet_since >= now) return clock;
  return std::max(clock, std::min(after(clock, now - quiet_since), now - longest_reorder_));
}

}  // namespace weir
