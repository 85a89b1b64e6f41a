#include "kafka/unit_output.h"

#include <ranges>

#include "io/wall_clock.h"
#include "sinks/routing.h"

namespace weir {

UnitOutput::UnitOutput(const std::vector<UnitSink>& sinks, const Rules& rules)
    : sinks_(sinks), rule_names_(rules.names()), firing_(sinks.size()) {
  take();
}

void UnitOutput::add(std::size_t sink, SinkBatch batch) {
  if (batch.records == 0) return;
  bytes_ += batch.lines.size();
  produced_.batches[sink].push_back(std::move(batch));
}

void UnitOutput::records(Records records) {
  for (std::size_t i = 0; i < sinks_.size(); ++i) {
    const UnitSink& sink = sinks_[i];
    add(i, sink.follows_matches ? alerts_for(sink.name, records, rule_names_, firing_[i])
                                : records_for(sink.name, records));
  }
}

void UnitOutput::reject(const Reject& reject) {
  bytes_ += sizeof reject + reject.text.size() + reject.cause.size();
  produced_.rejects.push_back(reject);
}

void UnitOutput::runaway(const std::vector<std::string>& rules) {
  bytes_ += sizeof(std::string) * (1 + rules.size());
  produced_.runaways.push_back(rules);
}

void UnitOutput::reloaded(const Reload& reload) {
  for (std::size_t i = 0; i < sinks_.size(); ++i) add(i, alerts_ended_by(reload, firing_[i]));
  rule_names_ = reload.rules.names();
  produced_.reload = reload;
}

UnitOutput::Produced UnitOutput::take() {
  bytes_ = 0;
  return std::exchange(produced_, {.batches = std::vector<std::vector<SinkBatch>>(sinks_.size())});
}

void UnitOutput::save_alerts(Packer& out) const {
  out(sinks_.size());
  for (const auto& [sink, firing] : std::views::zip(sinks_, firing_)) out(sink.name, firing.save());
}

void UnitOutput::restore_alerts(Unpacker& in) {
  for (std::size_t left = in.count(); left > 0; --left) {
    const auto sink = std::ranges::find(sinks_, in.text(), &UnitSink::name);
    const std::string_view saved = in.text();
    if (sink != sinks_.end() && sink->follows_matches) firing_[sink - sinks_.begin()].restore(saved);
  }
}

void UnitOutput::settle_alerts() {
  for (FiringAlerts& firing : firing_) firing.settle();
}

std::vector<SinkBatch> UnitOutput::hand_over_alerts(MatchNews news) const {
  std::vector<SinkBatch> batches(sinks_.size(), {.read_at = wall_time()});
  for (std::size_t i = 0; i < sinks_.size(); ++i) firing_[i].repeat_settled(batches[i], news);
  return batches;
}

}  // namespace weir
