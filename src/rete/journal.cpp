#include "rete/journal.h"

#include <algorithm>
#include <tuple>

#include "core/heap_merge.h"

namespace weir {
namespace {

/// For effects of different stages, whose rules differ and so whose priorities do.
bool precedes_across_stages(const Effect* left, const Effect* right) {
  const std::strong_ordering steps = compare(*left->turn->step, *right->turn->step);
  return steps != 0 ? steps < 0 : left->turn->key.priority < right->turn->key.priority;
}

/// Any stamp that these keys hold was made by an earlier effect, and so has its overall age.
bool precedes_across_shards(const Effect& left, const Effect& right) {
  const std::strong_ordering steps = compare(*left.turn->step, *right.turn->step);
  return (steps != 0 ? steps : compare<&Age::overall>(left.turn->key, right.turn->key)) < 0;
}

bool is_arrival(const Effect* effect) { return effect->turn->key.priority == Effect::kArrival; }

}  // namespace

std::strong_ordering compare(const Step& left, const Step& right) {
  const auto position = [](const Step& step) { return std::tuple(step.time, step.root, step.generation); };
  if (position(left) != position(right)) return position(left) <=> position(right);
  // Inserted events are taken oldest first, so within a generation they go as their causes do.
  std::strong_ordering order = std::strong_ordering::equal;
  for (const Effect *a = left.cause, *b = right.cause; a != b;
       a = a->turn->step->cause, b = b->turn->step->cause) {
    if (a->stage == b->stage) return a->place <=> b->place;
    order = a->turn->key.priority <=> b->turn->key.priority;
  }
  return order;
}

std::vector<const Effect*> StageMerger::merge(std::span<Journal> journals) {
  std::vector<std::span<Effect*>> heads;
  std::size_t total = 0;
  for (Journal& journal : journals) {
    if (!journal.effects.empty()) heads.emplace_back(journal.effects);
    total += journal.effects.size();
  }
  const auto is_later = [](std::span<Effect*> a, std::span<Effect*> b) {
    return precedes_across_shards(*b.front(), *a.front());
  };
  std::ranges::make_heap(heads, is_later);

  std::vector<const Effect*> merged;
  merged.reserve(total);
  const auto take = [&](auto& rest) {
    Effect& effect = *rest.front();
    effect.place = static_cast<std::uint32_t>(merged.size());
    if (effect.kind == Effect::Kind::stamp) {
      // A fact that was copied to several shards has one age.
      const bool is_copy = !merged.empty() && is_arrival(&effect) && is_arrival(merged.back()) &&
                           compare(*merged.back()->turn->step, *effect.turn->step) == 0;
      effect.stamp->overall = is_copy ? stamps_ : ++stamps_;
    }
    merged.push_back(&effect);
    rest = rest.subspan(1);
    return !rest.empty();
  };
  while (!heads.empty()) take_earliest(heads, is_later, take);
  return merged;
}

std::vector<const Effect*> merge_stages(const std::vector<const Effect*>& left,
                                        const std::vector<const Effect*>& right) {
  std::vector<const Effect*> merged(left.size() + right.size());
  std::ranges::merge(left, right, merged.begin(), precedes_across_stages);
  return merged;
}

}  // namespace weir
