#include "daemon/outputs.h"

#include <fmt/format.h>

namespace weir {
namespace {

bool names_sinks(const Record& record) { return record.to != nullptr && !record.to->empty(); }

SinkBatch records_for(const std::string& sink, const Records& records) {
  SinkBatch batch{.read_at = records.read_at};
  for (const Record& record : records.records) {
    if (names_sinks(record) && std::ranges::find(*record.to, sink) == record.to->end()) continue;
    batch.lines.append(records.text, record.offset, record.size);
    ++batch.records;
  }
  return batch;
}

}  // namespace

Outputs::Outputs(const Config& config, const std::function<void()>& on_sink_closed) {
  for (const SinkConfig& sink : config.sinks)
    sinks_.emplace_back(sink.name, sink.open(), latency_, on_sink_closed);
  if (config.rejects.empty()) return;
  if (!config.state.empty() && config.rejects.parent_path() == config.state)
    create_private_folder(config.state);
  reject_file_.emplace(config.rejects, config.reject_bytes);
}

void Outputs::records(Records records) {
  if (std::ranges::none_of(records.records, names_sinks)) {
    const auto batch = std::make_shared<const SinkBatch>(
        SinkBatch{std::move(records.text), records.records.size(), records.read_at});
    for (SinkQueue& sink : sinks_) sink.push(batch);
    return;
  }
  for (SinkQueue& sink : sinks_) {
    SinkBatch batch = records_for(sink.name(), records);
    if (batch.records > 0) sink.push(std::make_shared<const SinkBatch>(std::move(batch)));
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
  flush_rejects();
  bool complete = true;
  for (SinkQueue& sink : sinks_) complete &= sink.finish();
  return complete;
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

std::uint64_t Outputs::backlog() const {
  std::uint64_t total = 0;
  for (const SinkQueue& sink : sinks_) total += sink.backlog();
  return total;
}

void Outputs::log_unwritten() const {
  for (const SinkQueue& sink : sinks_) {
    const std::uint64_t count = sink.backlog();
    if (count > 0) log_error(fmt::format("sink '{}' did not write {} records", sink.name(), count));
  }
}

void Outputs::sample(const SampleWriter& writer) const {
  for (const SinkQueue& sink : sinks_) sink.sample(writer.with("sink", sink.name()));
  latency_.sample(writer);
  writer.counter("weir_runaways_total", runaways_, "Cascades that passed limits.cascade.");
  if (reject_file_) {
    writer.counter("weir_rejects_unwritten_total", reject_file_->unwritten(),
                   "Rejects that could not be written to the rejects file.");
  }
}

}  // namespace weir
