#include <algorithm>
#include <ranges>
#include <tuple>

#include "pipeline/order.h"
#include "pipeline/watermarks.h"

namespace weir {
namespace {

class StreamOrder final : public Order {
 public:
  StreamOrder(RoundBuilder& rounds, const EngineOptions& options, Late late)
      : rounds_(rounds),
        hold_bytes_(options.hold_bytes),
        late_(std::move(late)),
        watermarks_(options.follows_wall) {
    rounds.make_provisional();
  }

  void open(SenderState& sender, Time now) override { watermarks_.open(sender, now); }

  void close(SenderState& sender) override {
    watermarks_.close(sender);
    advance(watermarks_.lowest());
  }

  void tick(Time now) override {
    advance(watermarks_.tick(clock_, now));
    if (clock_ != kNoTime || !watermarks_.can_fall_quiet()) return;
    if (!rounds_.has_started()) rounds_.start(now);
    rounds_.advance(now);
  }

  void admit(const std::shared_ptr<Chunk>& chunk) override {
    SenderState& sender = *chunk->sender;
    Time newest = sender.newest;
    const Time first = place_untimed(*chunk);
    place_leading(*chunk, clock_ == kNoTime ? first : clock_);
    if (chunk->arrivals.front().time == kNoTime) {
      // No object has had a time yet. Until one does, the wall clock stands in.
      // A tick or another sender's chunk may have overtaken this one, and steps must not go back.
      place_leading(*chunk, std::max(chunk->now, rounds_.clock()));
      return rounds_.add({chunk, 0, chunk->objects()});
    }
    // Run by run, so that what is late does not depend on where the network split the bytes.
    Watermarks::expect_more(sender, true);
    for (Run run{chunk, 0, 0}; run.end < chunk->objects();) {
      run.begin = run.end;
      run.end = chunk->is_ascending ? chunk->objects() : end_of_run(*chunk, run.begin);
      take(run);
      if (first == kNoTime) continue;
      sender.newest = newest = std::max(newest, chunk->arrivals[run.end - 1].time);
      watermarks_.heard(sender, chunk->now);
      advance(watermarks_.lowest());
    }
    Watermarks::expect_more(sender, chunk->may_have_more);
    advance(watermarks_.lowest());
    if (held_bytes_ > hold_bytes_) make_room(chunk->now);
  }

  void finish() override {
    Time last = clock_;
    for (const Held& held : held_) last = std::max(last, held.run.chunk->arrivals[held.run.end - 1].time);
    advance(last);
  }

  void abandon(SenderState& sender) override {
    if (sender.options.idle == kNever) watermarks_.close(sender);
  }

  void resume(Time now, bool follows_wall) override { watermarks_.resume(now, follows_wall); }

  void save(Packer& out) const override {
    out(clock_);
    watermarks_.save(out);
  }

  void restore(Unpacker& in, const Senders& senders) override {
    clock_ = in.integer();
    watermarks_.restore(in, senders);
  }

  std::vector<const Run*> held() const override {
    std::vector as_they_came(std::from_range,
                             held_ | std::views::transform([](const Held& held) { return &held; }));
    std::ranges::sort(as_they_came, {}, &Held::number);
    return {std::from_range,
            as_they_came | std::views::transform([](const Held* held) { return &held->run; })};
  }

  void hold_again(const std::shared_ptr<Chunk>& chunk) override {
    for (std::uint32_t begin = 0; begin < chunk->objects();) {
      const std::uint32_t end = end_of_run(*chunk, begin);
      take({chunk, std::exchange(begin, end), end});
    }
  }

  Time clock() const override { return clock_; }
  std::size_t held_bytes() const override { return held_bytes_; }

 private:
  struct Held {
    Time time;             ///< Of its first object.
    std::uint64_t number;  ///< Equal times keep the order in which they came.
    Run run;

    bool operator<(const Held& other) const {
      return std::tie(time, number) > std::tie(other.time, other.number);
    }
  };

  static std::uint32_t end_of_run(const Chunk& chunk, std::uint32_t begin) {
    const auto first = chunk.arrivals.begin();
    return static_cast<std::uint32_t>(
        std::ranges::is_sorted_until(first + begin, first + chunk.objects(), {}, &Arrival::time) - first);
  }

  void take(Run run) {
    const std::uint32_t passed = run.end_before(after(clock_, 1));
    for (std::uint32_t object = run.begin; object < passed; ++object) {
      const Arrival& arrival = run.chunk->arrivals[object];
      if (arrival.has_own_time && arrival.time < clock_)
        late_(*run.chunk, object, after(clock_, -arrival.time));
    }
    rounds_.add({run.chunk, run.begin, passed}, clock_);
    run.begin = passed;
    if (run.begin == run.end) return;
    if (run.chunk->held_runs++ == 0) held_bytes_ += run.chunk->memory();
    held_.push_back({run.first_time(), runs_++, std::move(run)});
    std::push_heap(held_.begin(), held_.end());
  }

  /// Objects dated ahead go first, and at the present clock: moving the clock on to them would make late
  /// what all other senders send, and while they wait each keeps its whole chunk.
  void make_room(Time now) {
    const auto ahead = std::ranges::partition(held_, [&](const Held& held) { return held.time <= now; });
    std::vector early(std::from_range, std::views::as_rvalue(ahead));
    held_.erase(ahead.begin(), ahead.end());
    if (!early.empty()) std::make_heap(held_.begin(), held_.end());
    if (clock_ == kNoTime) advance(held_.empty() ? now : held_.front().time);
    std::sort(early.rbegin(), early.rend());
    for (const Held& held : early) {
      rounds_.add(held.run, clock_, clock_);
      let_go(*held.run.chunk);
    }
    while (held_bytes_ > hold_bytes_ - hold_bytes_ / 16 && !held_.empty() && held_.front().time <= now)
      advance(held_.front().time);
  }

  void let_go(Chunk& chunk) {
    if (--chunk.held_runs == 0) held_bytes_ -= chunk.memory();
  }

  void advance(Time clock) {
    if (clock <= clock_) return;
    if (std::exchange(clock_, clock) == kNoTime) rounds_.restart();
    while (!held_.empty() && held_.front().time <= clock) release_first();
    rounds_.advance(clock);
  }

  /// Releases the earliest run, up to the clock or to where another run comes between.
  void release_first() {
    std::pop_heap(held_.begin(), held_.end());
    Held& first = held_.back();
    Time limit = after(clock_, 1);
    if (held_.size() > 1)
      limit = std::min(limit, after(held_.front().time, first.number < held_.front().number ? 1 : 0));
    Run& run = first.run;
    const std::uint32_t end = run.end_before(limit);
    rounds_.add({run.chunk, std::exchange(run.begin, end), end});
    if (end < run.end) {
      first.time = run.first_time();
      std::push_heap(held_.begin(), held_.end());
    } else {
      let_go(*run.chunk);
      held_.pop_back();
    }
  }

  RoundBuilder& rounds_;
  std::size_t hold_bytes_;
  Late late_;
  Watermarks watermarks_;
  Time clock_ = kNoTime;
  std::vector<Held> held_;  ///< A heap.
  std::size_t held_bytes_ = 0;
  std::uint64_t runs_ = 0;
};

}  // namespace

std::unique_ptr<Order> make_stream_order(RoundBuilder& rounds, const EngineOptions& options,
                                         Order::Late late) {
  return std::make_unique<StreamOrder>(rounds, options, std::move(late));
}

}  // namespace weir
