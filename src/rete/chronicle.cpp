#include "rete/chronicle.h"

namespace weir {

void Chronicle::begin_turn(AgendaKey key) {
  if (!has_others_) key.ages = {};
  if (turn_ != nullptr && compare(key, turn_->key) <= 0) return;
  for (const Age age : key.ages) journal_->kept.push_back(age);
  key.ages = journal_->arena.copy_of(key.ages);
  turn_ = journal_->arena.make(Turn{turn_ == nullptr ? journal_->arena.make(step_) : turn_->step, key});
}

Effect& Chronicle::add(Effect::Kind kind) {
  const auto place = static_cast<std::uint32_t>(journal_->effects.size());
  return *journal_->effects.emplace_back(
      journal_->arena.make(Effect{.turn = turn_, .kind = kind, .stage = stage_, .place = place}));
}

Age Chronicle::next_age() {
  if (!has_others_) return Age::of(++ages_);
  auto* const stamp = new Stamp{.in_shard = ++ages_};
  const Age age = Age::of(stamp);
  journal_->kept.push_back(age);
  add(Effect::Kind::stamp).stamp = stamp;
  age.release();
  return age;
}

Age Chronicle::stamped_arrival_age() {
  if (!arrival_) {
    if (has_others_) begin_turn({.priority = Effect::kArrival});
    arrival_ = next_age();
  }
  return *arrival_;
}

}  // namespace weir
