#include "pipeline/order.h"

#include <fmt/core.h>

namespace weir {
namespace {

class FileOrder final : public Order {
 public:
  FileOrder(RoundBuilder& rounds, std::size_t hold_bytes) : rounds_(rounds), hold_bytes_(hold_bytes) {}

  void admit(const std::shared_ptr<Chunk>& chunk) override {
    const Time first = place_untimed(*chunk);
    check(*chunk, 0, clock_);
    for (std::uint32_t object = 1; !chunk->is_ascending && object < chunk->objects(); ++object) {
      check(*chunk, object, chunk->arrivals[object - 1].time);
    }
    if (clock_ != kNoTime) {
      rounds_.add({chunk, 0, chunk->objects()});
    } else {
      // Objects that come first take the first time in the input, so they wait until it is known.
      leading_.push_back(chunk);
      held_bytes_ += chunk->memory();
      if (first != kNoTime && rounds_.has_started()) rounds_.restart();
      if (first != kNoTime || held_bytes_ > hold_bytes_) release_leading(first == kNoTime ? 0 : first);
    }
    clock_ = chunk->sender->newest;
  }

  void finish() override { release_leading(0); }
  Time clock() const override { return clock_ == kNoTime && rounds_.has_started() ? 0 : clock_; }
  std::size_t held_bytes() const override { return held_bytes_; }

 private:
  void release_leading(Time time) {
    for (const auto& chunk : std::exchange(leading_, {})) {
      place_leading(*chunk, time);
      rounds_.add({chunk, 0, chunk->objects()});
    }
    held_bytes_ = 0;
  }

  static void check(const Chunk& chunk, std::uint32_t object, Time previous) {
    if (chunk.arrivals[object].time >= previous) return;
    throw OutOfOrder(fmt::format("{}:{} is older than an object before it", chunk.sender->options.name,
                                 chunk.lines_before + chunk.arrivals[object].line + 1));
  }

  RoundBuilder& rounds_;
  std::size_t hold_bytes_;
  std::vector<std::shared_ptr<Chunk>> leading_;
  std::size_t held_bytes_ = 0;
  Time clock_ = kNoTime;  ///< The newest time that an object had of its own.
};

class ArrivalOrder final : public Order {
 public:
  ArrivalOrder(RoundBuilder& rounds, bool follows_wall) : rounds_(rounds), follows_wall_(follows_wall) {}

  void open(SenderState& sender, Time /*now*/) override { follows_wall_ &= sender.options.idle != kNever; }

  void tick(Time now) override {
    if (!follows_wall_) return;
    if (!rounds_.has_started()) rounds_.start(now);
    rounds_.advance(clock_ = std::max(clock_, now));
  }

  void admit(const std::shared_ptr<Chunk>& chunk) override {
    if (chunk->now < clock_) {
      for (Arrival& arrival : chunk->arrivals) arrival.time = clock_;
      for (Lane& lane : chunk->lanes) {
        for (Item& item : lane.items) item.time = clock_;
      }
    }
    clock_ = std::max(clock_, chunk->now);
    rounds_.add({chunk, 0, chunk->objects()});
  }

  void resume(Time /*now*/, bool follows_wall) override { follows_wall_ = follows_wall; }
  void save(Packer& out) const override { out(clock_, follows_wall_); }
  void restore(Unpacker& in, const Senders& /*senders*/) override {
    clock_ = in.integer();
    follows_wall_ = in.flag();
  }

  Time clock() const override { return clock_; }

 private:
  RoundBuilder& rounds_;
  bool follows_wall_;
  Time clock_ = kNoTime;
};

}  // namespace

std::unique_ptr<Order> make_file_order(RoundBuilder& rounds, std::size_t hold_bytes) {
  return std::make_unique<FileOrder>(rounds, hold_bytes);
}

std::unique_ptr<Order> make_arrival_order(RoundBuilder& rounds, bool follows_wall) {
  return std::make_unique<ArrivalOrder>(rounds, follows_wall);
}

Time place_untimed(Chunk& chunk) {
  Time& newest = chunk.sender->newest;
  const std::span objects(chunk.arrivals);
  if (chunk.is_ascending) {
    newest = std::max(newest, objects.back().time);
    return objects.front().time;
  }
  Time first = kNoTime;
  for (Arrival& arrival : objects) {
    if (!arrival.has_own_time) {
      arrival.time = newest;
      continue;
    }
    newest = std::max(newest, arrival.time);
    if (first == kNoTime) first = arrival.time;
  }
  return first;
}

void place_leading(Chunk& chunk, Time time) {
  for (std::uint32_t object = 0; object < chunk.objects() && chunk.arrivals[object].time == kNoTime;
       ++object) {
    chunk.arrivals[object].time = time;
  }
}

}  // namespace weir
