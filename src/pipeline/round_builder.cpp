#include "pipeline/round_builder.h"

#include <algorithm>

#include "core/search_near.h"

namespace weir {

std::uint32_t Run::end_before(Time time) const {
  // Among many senders, only the first few.
  const auto objects = std::span<const Arrival>(chunk->arrivals).subspan(begin, end - begin);
  return begin + static_cast<std::uint32_t>(partition_point_near(
                     objects, 0, [&](const Arrival& arrival) { return arrival.time < time; }));
}

Round& RoundBuilder::current() {
  if (!std::exchange(is_open_, true)) {
    rounds_.push_back(std::make_unique<Round>());
    rounds_.back()->batch.clock = clock_;
    rounds_.back()->batch.is_provisional = is_provisional_;
    rounds_.back()->batch.is_paused = is_paused_;
    rounds_.back()->read_at = wall_time_;
  }
  return *rounds_.back();
}

void RoundBuilder::add(Run run, Time floor, Time ceiling) {
  // A round's journals are only freed at its end, and one object may make a record for each of its items.
  constexpr std::size_t kFullRound = 4096;
  const std::size_t work_per_object = 1 + run.chunk->items / (4 * run.chunk->arrivals.size());
  while (run.begin < run.end) {
    if (current().work >= kFullRound) is_open_ = false;
    Round& round = current();
    const auto count = static_cast<std::uint32_t>(
        std::min<std::size_t>(run.end - run.begin, 1 + kFullRound / work_per_object));
    const Slice slice{run.chunk->arrivals.data(),
                      run.chunk->lanes.data(),
                      run.begin,
                      run.begin + count,
                      next_root_,
                      floor,
                      ceiling,
                      run.chunk->barred.empty() ? nullptr : &run.chunk->barred};
    round.batch.slices.push_back(slice);
    round.batch.starts |= std::exchange(starts_, false);
    round.batch.is_provisional = is_provisional_;
    round.batch.clock = clock_ = std::max(clock_, slice.clock_at(slice.end - 1));
    round.work += count * work_per_object;
    if (round.chunks.empty() || round.chunks.back() != run.chunk) round.chunks.push_back(run.chunk);
    next_root_ += count;
    run.begin += count;
    has_started_ = true;
  }
}

void RoundBuilder::start(Time clock) {
  Batch& batch = current().batch;
  batch.starts = has_started_ = true;
  batch.clock = clock_ = clock;
  batch.is_provisional = is_provisional_;
  is_open_ = starts_ = false;
}

void RoundBuilder::advance(Time clock) {
  if (!starts_ && clock > clock_) current().batch.clock = clock_ = clock;
}

void RoundBuilder::restart() {
  is_open_ = false;
  starts_ = true;
  is_provisional_ = false;
  clock_ = kNoTime;
}

void RoundBuilder::add_upkeep(Upkeep::Kind kind, TypeId type) {
  is_open_ = false;
  current().batch.upkeep = {kind, type, last_root()};
  is_open_ = false;
}

void RoundBuilder::pause_state_rules(bool is_paused) {
  if (std::exchange(is_paused_, is_paused) == is_paused) return;
  is_open_ = false;
  if (!is_paused) add_upkeep(Upkeep::Kind::settle);
}

void RoundBuilder::restore(Unpacker& in) {
  for (bool* flag : {&starts_, &has_started_, &is_provisional_}) *flag = in.flag();
  clock_ = in.integer();
}

std::vector<std::unique_ptr<Round>> RoundBuilder::take() {
  is_open_ = false;
  if (!rounds_.empty()) rounds_.back()->is_last = true;
  return std::exchange(rounds_, {});
}

}  // namespace weir
