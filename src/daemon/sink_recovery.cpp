#include "daemon/sink_recovery.h"

#include <algorithm>
#include <ranges>

namespace weir {
namespace {

using RecoveredSinks = std::map<std::string, RecoveredSink, std::less<>>;

struct SinkHistory {
  Spool::Known known;
  FileMark mark;
};

std::map<std::string, SinkHistory> read_histories(const StateStore& store) {
  std::map<std::string, SinkHistory> histories;
  store.read(EntryKind::progress, [&](std::string_view sink, std::string_view body) {
    const SinkProgress progress = SinkProgress::read(body);
    SinkHistory& history = histories[std::string(sink)];
    history = {{progress.delivered, history.known.secured.value_or(progress.end)}, progress.mark};
  });
  return histories;
}

void read_logged_batches(const StateStore& store, RecoveredSinks& sinks) {
  store.read(EntryKind::batch, [&](std::string_view /*name*/, std::string_view body) {
    const LoggedBatch batch = LoggedBatch::read(body);
    for (const auto& [name, position] : batch.targets) {
      const auto found = sinks.find(name);
      require_sound(found != sinks.end());
      RecoveredSink& sink = found->second;
      sink.given.add(batch.lines);
      const SinkPosition start = std::max(position, sink.spool.end());
      if (start - position >= batch.lines.size()) continue;
      const SinkBatch rest = SinkBatch::of(batch.lines.substr(start - position), batch.read_at);
      sink.spool.append({std::make_shared<const SinkBatch>(rest), start});
    }
  });
}

}  // namespace

RecoveredSinks recover_sinks(const Config& config, const StateFolder* folder, const StateStore* store) {
  std::map<std::string, SinkHistory> histories;
  if (store != nullptr) histories = read_histories(*store);
  const std::vector names(std::from_range, config.sinks | std::views::transform(&SinkConfig::name));
  for (const std::string& name : names) histories.try_emplace(name);

  RecoveredSinks sinks;
  for (auto& [name, history] : histories) {
    history.known.is_needed = std::ranges::contains(names, name);
    Spool spool(folder != nullptr ? folder->spool_of(name) : "", config.spool_bytes, history.known);
    sinks.emplace(name, RecoveredSink{std::move(spool), history.mark});
  }
  if (store != nullptr) {
    read_logged_batches(*store, sinks);
    store->read(EntryKind::firing, [&](std::string_view name, std::string_view body) {
      if (const auto sink = sinks.find(name); sink != sinks.end()) sink->second.firing.restore(body);
    });
  }
  std::erase_if(sinks, [&](const auto& entry) {
    const bool is_gone = !std::ranges::contains(names, entry.first);
    if (is_gone) entry.second.spool.sync(entry.second.spool.end());
    return is_gone;
  });
  if (folder != nullptr) folder->report_orphans(names);
  return sinks;
}

}  // namespace weir
