#include "pipeline/continuity.h"

#include <absl/container/flat_hash_set.h>

#include <chrono>
#include <ranges>

#include "pipeline/log_entry.h"
#include "pipeline/snapshots.h"

namespace weir {

void Continuity::require_state() const {
  if (!options_.keeps_state) throw std::logic_error("the engine needs EngineOptions::keeps_state for this");
}

Continuity::Lock Continuity::lock() {
  require_state();
  return Lock(mutex_);
}

Rules Continuity::latest_rules() const {
  const Lock held(latest_mutex_);
  return latest_->rules;
}

void Continuity::reload(const Rules& rules, bool is_logged) {
  const Lock held = lock();
  if (rules.source() == latest_->rules.source()) return;
  auto next = std::make_shared<Generation>(rules, latest_->as_predecessor(), options_, output_);
  std::shared_ptr<Chunk> message = make_message(Chunk::Kind::reload);
  message->rules_source = next->rules.source();
  message->task = [this, next, remains = std::shared_ptr<Generation>(),
                   handover = next->inheritance->plan_handover(latest_->inheritance->catalog(),
                                                               options_.workers > 1)]() mutable {
    remains = take_over(next, handover);
  };
  const Lock latest_held(latest_mutex_);
  latest_ = std::move(next);
  scheduler_.submit(std::move(message), is_logged);
}

/// What cannot be moved as it is goes through the blocks of a snapshot.
std::shared_ptr<Generation> Continuity::take_over(const std::shared_ptr<Generation>& next,
                                                  const Handover& handover) {
  const auto start = std::chrono::steady_clock::now();
  std::shared_ptr<Generation> present = scheduler_.generation();
  std::deque<std::string> blocks;
  save_content(*present, [&](std::string block) { blocks.push_back(std::move(block)); }, handover);
  Senders senders = present->sequencer.senders();
  const std::vector<std::string> names_before = present->rules.names();
  next->continue_counting(present->statistics());
  next->sequencer.take_over_pause(present->sequencer);
  for (const auto& [to, from] : handover.moves) {
    for (std::uint32_t worker = 0; worker < options_.workers; ++worker)
      next->stages.shards_of(to->stage)[worker]->take_over(
          *to, *present->stages.shards_of(from->stage)[worker], *from);
  }
  scheduler_.replace(next);
  // Much that is held twice could be more than the machine has.
  constexpr std::size_t kFewBlocks = 64;
  if (blocks.size() > kFewBlocks) present.reset();

  const auto next_block = [&] {
    std::string block = std::move(blocks.front());
    blocks.pop_front();
    return block;
  };
  const std::vector<bool> keeps_state = restore_content(*next, next_block, senders, handover);
  Reload reload{next->rules};
  const std::vector<std::string> names = next->rules.names();
  for (const auto& [name, keeps] : std::views::zip(names, keeps_state)) {
    if (!keeps) reload.afresh.push_back(name);
  }
  const absl::flat_hash_set<std::string_view> staying(names.begin(), names.end());
  std::ranges::remove_copy_if(names_before, std::back_inserter(reload.removed),
                              [&](const std::string& name) { return staying.contains(name); });
  reload.pause = std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
  output_.reloaded(reload);
  return present;
}

void Continuity::save(std::function<void(std::unique_ptr<Snapshot>)> taken) {
  require_state();
  std::shared_ptr<Chunk> message = make_message(Chunk::Kind::save);
  message->task = [this, taken = std::move(taken)] { taken(take_snapshot(*scheduler_.generation())); };
  scheduler_.submit(std::move(message));
}

void Continuity::save_in_place(const std::function<void(std::string_view)>& write) {
  require_state();
  std::shared_ptr<Chunk> message = make_message(Chunk::Kind::save);
  message->task = [this, &write] { write_snapshot(*scheduler_.generation(), write); };
  scheduler_.submit(std::move(message));
  scheduler_.flush();
}

void Continuity::restore(const Engine::Reader& snapshot) {
  const Lock held = lock();
  const BlockReader read = blocks_of(snapshot);
  auto next = std::make_shared<Generation>(latest_->rules, restore_outline(read(), latest_->rules), options_,
                                           output_);
  Senders senders;
  restore_content(*next, read, senders);
  for (const auto& [number, sender] : senders) {
    next_sender_ = number + 1;
    if (!sender->is_abandoned) recovered_[number] = sender;
  }
  std::shared_ptr<Chunk> message = make_message(Chunk::Kind::restore);
  message->task = [this, next] { scheduler_.replace(next); };
  scheduler_.submit(std::move(message));
  const Lock latest_held(latest_mutex_);
  latest_ = std::move(next);
}

void Continuity::replay(std::string_view entry) {
  Lock held = lock();
  std::shared_ptr<Chunk> message = read_log_entry(entry, recovered_);
  held.unlock();
  if (message->sender) next_sender_ = std::max(next_sender_.load(), message->sender->number + 1);
  scheduler_.await_room();
  // A shard outside the pause must not count what another holds within it.
  const bool borders_pause = message->kind == Chunk::Kind::pause || message->kind == Chunk::Kind::carry_on;
  if (borders_pause && options_.pause_lifts_limit) scheduler_.flush();
  if (message->kind == Chunk::Kind::reload) return reload(Rules::from_source(message->rules_source), false);
  scheduler_.submit(std::move(message), false);
}

std::shared_ptr<SenderState> Continuity::adopt(std::string_view source, std::string_view name) {
  const Lock held = lock();
  const auto found = std::ranges::find_if(recovered_, [&](const auto& entry) {
    return entry.second->options.source == source && entry.second->options.name == name;
  });
  return found == recovered_.end() ? nullptr : recovered_.extract(found).mapped();
}

void Continuity::resume(Time now) {
  const Lock held = lock();
  for (const auto& [number, sender] : std::exchange(recovered_, {}))
    scheduler_.submit(make_message(Chunk::Kind::abandon, sender, now));
  std::shared_ptr<Chunk> message = make_message(Chunk::Kind::resume, {}, now);
  message->follows_wall = options_.follows_wall;
  scheduler_.submit(std::move(message));
}

}  // namespace weir
