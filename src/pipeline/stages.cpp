#include "pipeline/stages.h"

#include <set>

namespace weir {

Stages::Stages(const Network& network, const EngineOptions& options) : network_(network), alpha_(network) {
  for (std::uint32_t worker = 0; worker < options.workers; ++worker) {
    ingests_.push_back(
        std::make_unique<Ingest>(network, alpha_, Seat{worker, options.workers}, options.input));
  }
  std::set<std::uint32_t> used;
  for (const Unit& unit : network.plan.units) used.insert(unit.stage);
  for (const StoreSpec& store : network.stores) used.insert(store.stage);
  if (options.input == EngineOptions::Input::streams && network.has_time() &&
      used.erase(Plan::kStatelessStage) > 0) {
    stateless_ = make_shards(Plan::kStatelessStage, options);
  }
  // Rounds leave through their last stage, so there is one even if it has no rules.
  if (used.empty()) used.insert(network.plan.stages);
  budget_.limit = options.memory_bytes;
  budget_.sheds = options.input == EngineOptions::Input::streams;
  budget_.is_lifted_by_pause = options.pause_lifts_limit;
  budget_.heaviest = std::vector<std::atomic<std::uint64_t>>(used.size() * options.workers);
  for (const std::uint32_t stage : used) stages_.push_back({stage, make_shards(stage, options)});
}

Stages::Shards Stages::make_shards(std::uint32_t stage, const EngineOptions& options) {
  const bool may_be_late = options.input == EngineOptions::Input::streams && network_.has_time();
  Shards shards;
  for (std::uint32_t worker = 0; worker < options.workers; ++worker) {
    shards.push_back(std::make_unique<Shard>(network_, alpha_,
                                             ShardOptions{stage,
                                                          {worker, options.workers},
                                                          options.cascade,
                                                          may_be_late,
                                                          options.report_ceased,
                                                          stage == Plan::kStatelessStage ? nullptr : &budget_,
                                                          stages_.size() * options.workers + worker}));
  }
  return shards;
}

void Stages::parse(Chunk& chunk, std::uint32_t worker) {
  ingests_[worker]->parse(chunk);
  run_stateless(chunk, worker, nullptr);
}

void Stages::parse_again(Chunk& chunk, const std::vector<bool>& owed) {
  ingests_.front()->parse(chunk);
  if (!std::ranges::contains(owed, true)) return;
  std::vector<bool> barred = owed;
  barred.flip();
  run_stateless(chunk, 0, &barred);
}

void Stages::run_stateless(Chunk& chunk, std::uint32_t worker, const std::vector<bool>* barred) {
  if (stateless_.empty() || chunk.lanes[worker].items.empty()) return;
  const Batch as_it_came{.slices = {{.arrivals = chunk.arrivals.data(),
                                     .lanes = chunk.lanes.data(),
                                     .end = chunk.objects(),
                                     .first_root = 1,
                                     .barred = barred}}};
  stateless_[worker]->run(as_it_came, {}, chunk.stateless);
}

void Stages::prepare(Round& round) const {
  for (const Stage& stage : stages_) round.journals.emplace_back(stage.shards.size());
}

void Stages::run(Round& round, std::size_t stage, std::uint32_t worker) {
  stages_[stage].shards[worker]->run(round.batch, round.inserts, round.journals[stage][worker]);
}

void Stages::merge(Round& round, std::size_t stage) {
  std::vector<const Effect*> inserts;
  std::vector<const Effect*> reports;
  for (const Effect* effect : stages_[stage].merger.merge(round.journals[stage])) {
    if (effect->kind != Effect::Kind::stamp)
      (effect->kind == Effect::Kind::insert ? inserts : reports).push_back(effect);
  }
  // Events are taken in the order that they were inserted.
  if (stage + 1 < stages_.size()) round.inserts = merge_stages(round.inserts, inserts);
  round.reports = round.reports.empty() ? std::move(reports) : merge_stages(round.reports, reports);
}

std::span<const std::unique_ptr<Shard>> Stages::shards_of(std::uint32_t stage) const {
  return std::ranges::find(stages_, stage, &Stage::number)->shards;
}

std::uint64_t Stages::newest_age(std::uint64_t last_root) const {
  std::uint64_t newest = 0;
  for (const Stage& stage : stages_) {
    newest = std::max(newest, stage.merger.newest_age());
    for (const auto& shard : stage.shards) newest = std::max(newest, shard->newest_age(last_root));
  }
  return newest;
}

void Stages::begin_restoring(Time clock, std::uint64_t newest_age, std::uint64_t last_root) {
  for (Stage& stage : stages_) {
    stage.merger.continue_after(newest_age);
    for (const auto& shard : stage.shards) shard->begin_restoring(clock, newest_age, last_root);
  }
}

void Stages::end_restoring() {
  for (const Stage& stage : stages_) {
    for (const auto& shard : stage.shards) shard->end_restoring();
  }
}

void Stages::add_statistics(Statistics& statistics) const {
  for (const auto& ingest : ingests_) ingest->add_statistics(statistics);
  for (const auto& shard : stateless_) shard->add_statistics(statistics);
  for (const Stage& stage : stages_) {
    for (const auto& shard : stage.shards) shard->add_statistics(statistics);
  }
  statistics.state_bytes = budget_.used;
  std::set<std::string> unseen;
  for (std::size_t field = 0; field < network_.input_fields.size(); ++field) {
    const std::string& path = network_.input_fields[field].path;
    if (!path.empty() &&
        std::ranges::none_of(ingests_, [&](const auto& ingest) { return ingest->has_seen(field); }))
      unseen.insert(path);
  }
  statistics.unseen_fields.assign_range(unseen);
}

}  // namespace weir
