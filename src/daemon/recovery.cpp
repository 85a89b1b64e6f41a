#include "daemon/recovery.h"

#include <fmt/core.h>

#include "io/counters.h"
#include "io/wall_clock.h"

namespace weir {

Rules rules_to_recover(const StateStore* store, const Rules& present) {
  if (store == nullptr || store->is_new()) return present;
  std::optional<Rules> saved;
  store->read(EntryKind::rules, [&](std::string_view /*name*/, std::string_view source) {
    saved = source == present.source() ? present : Rules::from_source(source);
  });
  require_sound(saved.has_value());
  return *saved;
}

Statistics recover(StateStore& store, Engine& engine, Outputs& outputs) {
  if (store.is_new()) {
    outputs.end_replay();
    return {};
  }
  const Time start = steady_time();
  store.restore(engine);
  std::uint64_t bytes = 0;
  store.read(EntryKind::input, [&](std::string_view /*name*/, std::string_view entry) {
    engine.replay(entry);
    bytes += entry.size();
  });
  engine.flush();
  outputs.end_replay();
  Statistics replayed = engine.statistics();
  log_info(fmt::format("recovered from {} bytes of snapshot and {} of logged input in {:.3f} s",
                       store.snapshot_content_bytes(), bytes, in_seconds(steady_time() - start)));
  engine.resume(wall_time());
  return replayed;
}

std::runtime_error unusable_state(const std::exception& error, const std::filesystem::path& store) {
  return std::runtime_error(fmt::format(
      "the saved state cannot be used: {}; restore the state folder from a copy, or move {} away to "
      "start with no state",
      error.what(), store.string()));
}

ReplayedCounts::ReplayedCounts(Statistics replayed) : replayed_(std::move(replayed)) {
  for (const RuleStatistics& rule : replayed_.rules) rules_[rule.name] = rule;
}

Statistics ReplayedCounts::subtract_from(Statistics totals) {
  const auto subtract = [](std::uint64_t& total, std::uint64_t part) { total -= std::min(total, part); };
  std::map<std::string, RuleStatistics> staying;
  for (RuleStatistics& rule : totals.rules) {
    auto replayed = rules_.extract(rule.name);
    if (!replayed) continue;
    for (const auto count : kRuleCounters) subtract(rule.*count, replayed.mapped().*count);
    staying.insert(std::move(replayed));
  }
  rules_ = std::move(staying);
  for (const auto& [name, replayed] : replayed_.sources) {
    SourceStatistics& source = totals.sources[name];
    for (const auto count : kSourceCounters) subtract(source.*count, replayed.*count);
    for (std::size_t reason = 0; reason < kRejectReasons; ++reason)
      subtract(source.rejects[reason], replayed.rejects[reason]);
  }
  for (const auto count : kEngineCounters) subtract(totals.*count, replayed_.*count);
  return totals;
}

}  // namespace weir
