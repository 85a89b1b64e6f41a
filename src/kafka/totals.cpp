#include "kafka/totals.h"

#include <algorithm>
#include <ranges>

#include "io/counters.h"

namespace weir {
namespace {

void add_rule_increase(RuleStatistics& total, const RuleStatistics& before, const RuleStatistics& now) {
  for (const auto count : kRuleCounters) total.*count += now.*count - before.*count;
  total.open_waits += now.open_waits;
  total.state_bytes += now.state_bytes;
}

void add_source_increase(SourceStatistics& total, const SourceStatistics& before,
                         const SourceStatistics& now) {
  for (const auto count : kSourceCounters) total.*count += now.*count - before.*count;
  for (std::size_t reason = 0; reason < kRejectReasons; ++reason)
    total.rejects[reason] += now.rejects[reason] - before.rejects[reason];
  total.greatest_lateness = std::max(total.greatest_lateness, now.greatest_lateness);
}

}  // namespace

void list_rules(Statistics& totals, const Rules& rules) {
  std::map<std::string, RuleStatistics> before;
  for (const RuleStatistics& rule : std::exchange(totals.rules, {})) before[rule.name] = rule;
  for (const std::string& name : rules.names())
    totals.rules.push_back(before.try_emplace(name, RuleStatistics{name}).first->second);
}

void clear_gauges(Statistics& totals) {
  for (RuleStatistics& rule : totals.rules) rule.open_waits = rule.state_bytes = 0;
  totals.state_bytes = totals.held_bytes = 0;
  totals.clock = kNoTime;
}

void add_increase(Statistics& totals, const Statistics& before, const Statistics& now) {
  for (const auto& [total, earlier, rule] : std::views::zip(totals.rules, before.rules, now.rules))
    add_rule_increase(total, earlier, rule);
  for (const auto& [name, source] : now.sources) {
    const auto earlier = before.sources.find(name);
    add_source_increase(totals.sources[name],
                        earlier == before.sources.end() ? SourceStatistics() : earlier->second, source);
  }
  totals.worker_busy.resize(std::max(totals.worker_busy.size(), now.worker_busy.size()));
  for (std::size_t worker = 0; worker < now.worker_busy.size(); ++worker)
    totals.worker_busy[worker] += now.worker_busy[worker] - before.worker_busy[worker];
  for (const auto count : kEngineCounters) totals.*count += now.*count - before.*count;
  totals.state_bytes += now.state_bytes;
  totals.held_bytes += now.held_bytes;
  if (now.clock != kNoTime && (totals.clock == kNoTime || now.clock < totals.clock)) totals.clock = now.clock;
}

}  // namespace weir
