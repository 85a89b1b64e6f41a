#include "pipeline/round_builder.h"

#include <algorithm>

namespace weir {

std::uint32_t Run::end_before(Time time) const {
  const auto first = chunk->arrivals.begin();
  return static_cast<std::uint32_t>(
      std::ranges::lower_bound(first + begin, first + end, time, {}, &Arrival::time) - first);
}

Round& RoundBuilder::current() {
  if (!std::exchange(is_open_, true)) {
    rounds_.push_back(std::make_unique<Round>());
    rounds_.back()->batch.clock = clock_;
    rounds_.back()->read_at = wall_time_;
  }
  return *rounds_.back();
}

void RoundBuilder::add(Run run, Time floor) {
  if (run.begin == run.end) return;
  // Much may be released at once, and a round's journals are only freed at its end.
  constexpr std::size_t kFullRound = 4096;
  if (current().objects >= kFullRound) is_open_ = false;
  Round& round = current();
  const Slice slice{
      run.chunk->arrivals.data(), run.chunk->lanes.data(), run.begin, run.end, next_root_, floor};
  round.batch.slices.push_back(slice);
  round.batch.starts |= std::exchange(starts_, false);
  round.batch.clock = clock_ = std::max(clock_, slice.clock_at(run.end - 1));
  round.objects += run.end - run.begin;
  next_root_ += run.end - run.begin;
  if (round.chunks.empty() || round.chunks.back() != run.chunk) round.chunks.push_back(std::move(run.chunk));
}

void RoundBuilder::advance(Time clock) {
  if (has_started() && clock > clock_) current().batch.clock = clock_ = clock;
}

void RoundBuilder::restart() {
  is_open_ = false;
  starts_ = true;
  clock_ = kNoTime;
}

std::vector<std::unique_ptr<Round>> RoundBuilder::take() {
  is_open_ = false;
  return std::exchange(rounds_, {});
}

}  // namespace weir
