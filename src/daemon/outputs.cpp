#include "daemon/outputs.h"

#include <fmt/format.h>

#include "compiler/checked_rules.h"
#include "sinks/alert_lines.h"

namespace weir {
namespace {

constexpr Duration kDrainWithStateFolder = 5 * kSecond;
/// Longer, because what is left then is lost.
constexpr Duration kDrainWithoutStateFolder = 30 * kSecond;

bool names_sinks(const Record& record) { return record.to != nullptr && !record.to->empty(); }

bool goes_to(const std::string& sink, const std::vector<std::string>* to) {
  return to == nullptr || to->empty() || std::ranges::find(*to, sink) != to->end();
}

SinkBatch records_for(const std::string& sink, const Records& records) {
  SinkBatch batch{.read_at = records.read_at};
  for (const Record& record : records.records) {
    if (!goes_to(sink, record.to)) continue;
    batch.lines.append(records.text, record.offset, record.size);
    ++batch.records;
  }
  return batch;
}

std::vector<bool> rules_that_fire_into(const std::string& sink, const Rules& rules) {
  std::vector<bool> fires;
  for (const Rule& rule : rules.checked().rules) {
    fires.push_back(std::ranges::any_of(rule.then, [&](const Action& action) {
      return action.kind == Action::Kind::emit && goes_to(sink, &action.to);
    }));
  }
  return fires;
}

}  // namespace

Outputs::Outputs(const Config& config, const Rules& rules, std::function<void()> on_sink_closed)
    : rule_names_(rules.names()) {
  if (!config.state.empty()) state_.emplace(config.state);
  if (!config.rejects.empty()) context_.rejects = &reject_file_.emplace(config.rejects, config.reject_bytes);
  context_.patience = config.drain.value_or(state_ ? kDrainWithStateFolder : kDrainWithoutStateFolder);
  context_.on_closed = std::move(on_sink_closed);

  std::vector<std::string> names;
  for (const auto& [name, opener] : config.sinks) {
    Spool spool(state_ ? state_->spool_of(name) : "", config.spool_bytes);
    SinkQueue& sink = sinks_.emplace_back(name, opener.open(), std::move(spool), context_);
    routes_.insert(opener.follows_matches ? routes_.begin() : routes_.end(),
                   {&sink, opener.follows_matches, rules_that_fire_into(name, rules)});
    names.push_back(name);
  }
  if (state_) state_->report_orphans(names);
}

void Outputs::records(Records records) {
  const bool is_routed = std::ranges::any_of(records.records, names_sinks);
  std::shared_ptr<const SinkBatch> all;  // It takes the text, so those that read the text come first.
  for (const Route& route : routes_) {
    if (route.follows_matches || is_routed) {
      SinkBatch batch =
          route.follows_matches ? alerts_for(route, records) : records_for(route.sink->name(), records);
      if (batch.records > 0) route.sink->push(std::make_shared<const SinkBatch>(std::move(batch)));
    } else if (!records.records.empty()) {
      if (!all) {
        all = std::make_shared<const SinkBatch>(
            SinkBatch{std::move(records.text), records.records.size(), records.read_at});
      }
      route.sink->push(all);
    }
  }
}

SinkBatch Outputs::alerts_for(const Route& route, const Records& records) const {
  SinkBatch batch{.read_at = records.read_at};
  auto ceased = records.ceased.begin();
  for (std::size_t i = 0;; ++i) {
    for (; ceased != records.ceased.end() && ceased->records_before == i; ++ceased) {
      if (!route.fires_here[ceased->rule]) continue;
      write_ceased_line(rule_names_[ceased->rule], ceased->match, batch.lines);
      ++batch.records;
    }
    if (i == records.records.size()) return batch;
    const Record& record = records.records[i];
    if (record.cleared || !goes_to(route.sink->name(), record.to)) continue;
    write_firing_line(std::string_view(records.text).substr(record.offset, record.size), record.match,
                      batch.lines);
    ++batch.records;
  }
}

void Outputs::reject(const Reject& reject) {
  if (reject_file_) reject_file_->add(reject);
  // Not the line itself: more people can read a log than the rejects.
  reject_logs_[static_cast<std::size_t>(reject.reason)].warn([&] {
    return fmt::format("source '{}' rejected line {} from {} ({}): {}", reject.source, reject.line,
                       reject.sender, to_string(reject.reason), reject.cause);
  });
}

void Outputs::runaway(const std::vector<std::string>& rules) {
  ++runaways_;
  runaway_log_.warn([&] {
    return fmt::format("a cascade passed limits.cascade, and its pending firings were dropped; its rules: {}",
                       fmt::join(rules, ", "));
  });
}

bool Outputs::finish() {
  const Time since = steady_time();
  bool complete = true;
  for (SinkQueue& sink : sinks_) complete &= sink.finish(since);
  flush_rejects();
  return complete;
}

bool Outputs::is_stuck() const { return std::ranges::any_of(sinks_, &SinkQueue::is_stuck); }

void Outputs::begin_stopping() {
  for (SinkQueue& sink : sinks_) sink.begin_stopping();
}

void Outputs::close() {
  for (SinkQueue& sink : sinks_) sink.close();
  flush_rejects();
}

void Outputs::reopen() {
  for (SinkQueue& sink : sinks_) sink.reopen();
  if (reject_file_) reject_file_->reopen();
}

void Outputs::flush_rejects() {
  if (reject_file_) reject_file_->flush();
}

std::uint64_t Outputs::written() const {
  std::uint64_t total = 0;
  for (const SinkQueue& sink : sinks_) total += sink.written();
  return total;
}

void Outputs::sample(const SampleWriter& writer) const {
  for (const SinkQueue& sink : sinks_) sink.sample(writer.with("sink", sink.name()));
  context_.latency.sample(writer);
  writer.counter("weir_runaways_total", runaways_, "Cascades that passed limits.cascade.");
  if (reject_file_) {
    writer.counter("weir_rejects_unwritten_total", reject_file_->unwritten(),
                   "Rejects that could not be written to the rejects file.");
  }
}

}  // namespace weir
