#include "daemon/saver.h"

#include <fmt/core.h>

#include "io/wall_clock.h"

namespace weir {
namespace {

constexpr Duration kSnapshotRetry = 10 * kSecond;

}  // namespace

Saver::Saver(StateStore& store, Engine& engine, Outputs& outputs, std::uint64_t log_bytes,
             std::function<void(LateEntries&)> add_entries)
    : store_(store),
      engine_(engine),
      outputs_(outputs),
      log_bytes_(log_bytes),
      add_entries_(std::move(add_entries)) {}

void Saver::look() {
  if (is_busy_) return;
  const bool is_due = retry_at_ == kNever
                          ? store_.log().weight() >= std::max(log_bytes_, 2 * store_.snapshot_content_bytes())
                          : steady_time() >= retry_at_;
  if (!is_due) return;
  is_busy_ = true;
  job_ = std::async(std::launch::async, [this, taken = take()]() mutable {
    try {
      write(taken.get());
      retry_at_ = kNever;
    } catch (const std::exception& error) {
      ++failed_;
      retry_at_ = steady_time() + kSnapshotRetry;
      log_error(fmt::format("a snapshot failed, so the log grows until one works: {}", error.what()));
    }
    is_busy_ = false;
  });
}

void Saver::await() {
  if (job_.valid()) job_.get();
}

void Saver::save() {
  std::future<Taken> taken = take();
  engine_.flush();  // An engine that has failed would never answer.
  write(taken.get());
}

std::future<Saver::Taken> Saver::take() {
  const auto promise = std::make_shared<std::promise<Taken>>();
  LateEntries entries;
  add_entries_(entries);
  engine_.save([this, promise, entries = std::move(entries)](std::unique_ptr<Snapshot> snapshot) mutable {
    promise->set_value({std::move(snapshot), outputs_.cut(), std::move(entries)});
  });
  return promise->get_future();
}

void Saver::write(Taken taken) {
  const Time start = steady_time();
  std::string entries;
  for (const auto& add : taken.entries) add(entries);
  outputs_.add_entries(taken.outputs, entries);
  store_.save(entries, *taken.engine, [&] { outputs_.secure(taken.outputs); });
  last_duration_ = steady_time() - start;
  ++saved_;
}

void Saver::sample(const SampleWriter& writer) const {
  writer.counter("weir_snapshots_total", saved_, "Snapshots saved.");
  writer.counter("weir_snapshot_failures_total", failed_, "Snapshots that could not be saved.");
  writer.gauge("weir_snapshot_seconds", in_seconds(static_cast<Duration>(last_duration_)),
               "How long the last snapshot took to write, while input went on.");
}

}  // namespace weir
