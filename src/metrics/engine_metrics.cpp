#include "io/wall_clock.h"
#include "metrics/metrics.h"

namespace weir {
namespace {

void sample_source(const SourceStatistics& source, const SampleWriter& writer) {
  writer.counter("weir_objects_total", source.objects, "Objects read, rejected or not.");
  writer.counter("weir_untyped_objects_total", source.untyped, "Objects that matched no type.");
  writer.counter("weir_late_objects_total", source.late, "Objects that came behind the clock.");
  writer.gauge("weir_greatest_lateness_seconds", in_seconds(source.greatest_lateness),
               "How far behind the clock the latest object so far was.");
  for (std::size_t reason = 0; reason < kRejectReasons; ++reason) {
    writer.with("reason", to_string(static_cast<RejectReason>(reason)))
        .counter("weir_rejects_total", source.rejects[reason], "Input that could not be used by every rule.");
  }
}

void sample_rule(const RuleStatistics& rule, const SampleWriter& writer) {
  writer.counter("weir_firings_total", rule.firings, "Matches that fired.");
  writer.counter("weir_rule_errors_total", rule.errors, "Errors in expressions and actions.");
  writer.counter("weir_rule_suppressed_total", rule.suppressed, "Matches that suppress dropped.");
  writer.counter("weir_rule_late_skips_total", rule.late_skips, "Events that came too late for a window.");
  writer.counter("weir_rule_shed_total", rule.shed,
                 "Events, waits and suppressions dropped at the memory limit.");
  writer.gauge("weir_rule_open_waits", rule.open_waits, "Matches that wait for an event or a deadline.");
  writer.gauge("weir_rule_state_bytes", rule.state_bytes, "Memory held. What rules share counts for each.");
}

}  // namespace

void sample_engine(const Statistics& statistics, std::span<const std::string> sources, Time now,
                   const SampleWriter& writer) {
  for (const std::string& name : sources) {
    const auto found = statistics.sources.find(name);
    sample_source(found == statistics.sources.end() ? SourceStatistics{} : found->second,
                  writer.with("source", name));
  }
  for (const RuleStatistics& rule : statistics.rules) sample_rule(rule, writer.with("rule", rule.name));
  for (std::size_t i = 0; i < statistics.worker_busy.size(); ++i) {
    writer.with("worker", std::to_string(i))
        .counter("weir_worker_busy_seconds_total", in_seconds(statistics.worker_busy[i]),
                 "Time spent working.");
  }
  writer.counter("weir_stale_writes_total", statistics.stale_writes,
                 "Entity writes ignored for being older than what was stored.");
  writer.counter("weir_refused_keys_total", statistics.refused_keys,
                 "New or growing entities refused at the memory limit.");
  writer.gauge("weir_state_bytes", statistics.state_bytes, "Memory that counts toward the limit.");
  writer.gauge("weir_held_bytes", statistics.held_bytes, "Input that waits to be put in time order.");
  writer.gauge("weir_clock_lag_seconds",
               statistics.clock == kNoTime ? 0 : in_seconds(now) - in_seconds(statistics.clock),
               "How far the engine's clock is behind the wall clock; 0 until it starts.");
}

}  // namespace weir
