#include "daemon/outputs.h"

#include <fmt/format.h>

#include <ranges>

#include "io/wall_clock.h"
#include "sinks/routing.h"

namespace weir {
namespace {

constexpr Duration kDrainWithStateFolder = 5 * kSecond;
/// Longer, because what is left then is lost.
constexpr Duration kDrainWithoutStateFolder = 30 * kSecond;

bool names_sinks(const Record& record) { return record.to != nullptr && !record.to->empty(); }

}  // namespace

std::string describe(const Reload& reload) {
  std::string text = fmt::format("reloaded: {} rules are in force", reload.rules.names().size());
  if (!reload.afresh.empty()) text += fmt::format("; started afresh: {}", fmt::join(reload.afresh, ", "));
  if (!reload.removed.empty()) text += fmt::format("; removed: {}", fmt::join(reload.removed, ", "));
  return text;
}

Outputs::Outputs(const Config& config, Rules rules, const StateFolder* folder, StateStore* store,
                 std::function<void()> on_sink_closed)
    : rules_(std::move(rules)), rule_names_(rules_.names()), is_replaying_(store != nullptr) {
  if (!config.rejects.empty()) context_.rejects = &reject_file_.emplace(config.rejects, config.reject_bytes);
  context_.patience =
      config.drain.value_or(folder != nullptr ? kDrainWithStateFolder : kDrainWithoutStateFolder);
  context_.on_closed = std::move(on_sink_closed);
  context_.log = store != nullptr ? &store->log() : nullptr;
  context_.is_recovering = is_replaying_;

  auto recovered = recover_sinks(config, folder, store);
  for (const auto& [name, opener] : config.sinks) {
    RecoveredSink& before = recovered.at(name);
    SinkQueue& sink =
        sinks_.emplace_back(name, opener.open(), std::move(before.spool), before.mark, context_);
    routes_.insert(
        opener.follows_matches ? routes_.begin() : routes_.end(),
        {&sink, opener.follows_matches, opener.follows_matches ? std::move(before.firing) : FiringAlerts(),
         std::move(before.given)});
  }
}

void Outputs::records(Records records) {
  const bool are_alike = !is_replaying_ && std::ranges::none_of(records.records, names_sinks);
  auto route = routes_.begin();
  for (; route != routes_.end() && (route->follows_matches || !are_alike); ++route)
    give(*route, route->follows_matches ? alerts_for(route->sink->name(), records, rule_names_, route->firing)
                                        : records_for(route->sink->name(), records));
  give({route, routes_.end()}, {std::move(records.text), records.records.size(), records.read_at});
}

void Outputs::give(Route& route, SinkBatch batch) {
  give({&route, 1}, route.given.empty() ? std::move(batch) : route.given.take_from(batch));
}

void Outputs::give(std::span<Route> routes, SinkBatch batch) {
  if (routes.empty() || batch.records == 0) return;
  CommitLog::Place place = 0;
  if (context_.log != nullptr) {
    LoggedBatch logged{.read_at = batch.read_at, .lines = batch.lines};
    for (const Route& route : routes) logged.targets.push_back({route.sink->name(), route.sink->end()});
    context_.log->await_room();
    place = logged.add_to(*context_.log);
    context_.log->hurry(place);
  }
  const auto shared = std::make_shared<const SinkBatch>(std::move(batch));
  for (const Route& route : routes) route.sink->push(shared, place);
}

void Outputs::reloaded(const Reload& reload) {
  for (Route& route : routes_) give(route, alerts_ended_by(reload, route.firing));
  rules_ = reload.rules;
  rule_names_ = rules_.names();
  if (!is_replaying_) log_info(describe(reload));
  const std::scoped_lock lock(reload_mutex_);
  if (next_reload_) std::exchange(next_reload_, std::nullopt)->set_value(reload);
}

std::future<Reload> Outputs::next_reload() {
  const std::scoped_lock lock(reload_mutex_);
  return next_reload_.emplace().get_future();
}

void Outputs::end_replay() {
  is_replaying_ = false;
  for (Route& route : routes_) route.given = {};
}

void Outputs::repeat_alerts() {
  for (Route& route : routes_) {
    SinkBatch batch{.read_at = wall_time()};
    route.firing.repeat_all(batch);
    give(route, std::move(batch));
  }
}

Outputs::Cut Outputs::cut() {
  Cut cut{rules_};
  for (const Route& route : routes_) {
    cut.ends.push_back(route.sink->cut());
    cut.firing.push_back(route.firing);
  }
  return cut;
}

void Outputs::add_entries(const Cut& cut, std::string& entries) const {
  write_entry(entries, EntryKind::rules, {}, cut.rules.source());
  for (const auto& [route, end, firing] : std::views::zip(routes_, cut.ends, cut.firing)) {
    const std::string& sink = route.sink->name();
    write_entry(entries, EntryKind::progress, sink, SinkProgress{.end = end}.body());
    if (route.follows_matches) write_entry(entries, EntryKind::firing, sink, firing.save());
  }
}

void Outputs::secure(const Cut& cut) {
  for (const auto& [route, end] : std::views::zip(routes_, cut.ends)) route.sink->secure(end);
}

void Outputs::push(std::string_view sink, const std::shared_ptr<const SinkBatch>& batch) {
  std::ranges::find(sinks_, sink, &SinkQueue::name)->push(batch, 0);
}

std::function<bool()> Outputs::securing() {
  return [this, ends = cut().ends] {
    bool are_safe = true;
    for (const auto& [route, end] : std::views::zip(routes_, ends)) are_safe &= route.sink->try_secure(end);
    return are_safe;
  };
}

void Outputs::reject(const Reject& reject) {
  if (is_replaying_) return;
  if (reject_file_) reject_file_->add(reject);
  // Not the line itself: more people can read a log than the rejects.
  reject_logs_[std::to_underlying(reject.reason)].warn([&] {
    return fmt::format("source '{}' rejected line {} from {} ({}): {}", reject.source, reject.line,
                       reject.sender, to_string(reject.reason), reject.cause);
  });
}

void Outputs::runaway(const std::vector<std::string>& rules) {
  if (is_replaying_) return;
  ++runaways_;
  runaway_log_.warn([&] {
    return fmt::format("a cascade passed limits.cascade, and its pending firings were dropped; its rules: {}",
                       fmt::join(rules, ", "));
  });
}

bool Outputs::finish() {
  if (context_.log != nullptr) context_.log->await(context_.log->end(), kNever);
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

void Outputs::abandon() {
  if (context_.log != nullptr) context_.log->await(context_.log->end(), kSecond);
  for (SinkQueue& sink : sinks_) sink.abandon();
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
