#include "kafka/tenure.h"

#include <thread>

#include "io/wall_clock.h"

namespace weir {
namespace {

constexpr Duration kLongestStep = 20 * kMillisecond;
/// While input is waiting, commits are put off so that they take a tenth of the time, but not for too long.
constexpr int kWorkPerCommitCost = 9;
constexpr Duration kLongestCommitDelay = 5 * kSecond;
constexpr std::uint64_t kCheckpointedBytesPerMillisecond = 250'000;
constexpr std::size_t kMostUncommittedBytes = std::size_t{16} << 20;
/// With this much for the checkpoints, a transaction takes no more units.
constexpr std::size_t kTransactionBytes = std::size_t{4} << 20;
constexpr std::size_t kMostOutboxBytes = std::size_t{64} << 20;
/// Time for a sink to deliver, so that one which keeps up has nothing to spool.
constexpr Duration kSecuringDelay = kSecond / 2;
constexpr Duration kLongestHandOn = kSecond;

std::uint64_t sum_over(const KafkaUnits& units, const auto& bytes_of) {
  std::uint64_t bytes = 0;
  for (const auto& unit : units) bytes += std::invoke(bytes_of, *unit);
  return bytes;
}

}  // namespace

Tenure::Tenure(KafkaUnits units, Parts parts)
    : parts_(parts), units_(std::move(units)), intake_(parts.consumer, units_), committed_at_(steady_time()) {
  push_outboxes();
}

std::size_t Tenure::outbox_bytes() const {
  return sum_over(units_, [](KafkaUnit& unit) { return unit.outbox().bytes(); });
}

void Tenure::step() {
  const bool is_held_back = outbox_bytes() > kMostOutboxBytes;
  if (is_held_back) {
    outbox_log_.warn(
        [] { return std::string("64 MiB of records wait for a sink, which holds back the input"); });
  }
  const Duration until_commit = committed_at_ + parts_.setup.settings->commit - steady_time();
  intake_.step(std::min(until_commit, kLongestStep), !is_held_back);
  if (parts_.consumer.news() != GroupConsumer::News::none) return;
  intake_.watch_ends();
  empty_outboxes(kSecuringDelay);
  if (is_commit_due()) commit();
}

/// The last commit alone would say too little of a state that is growing.
Duration Tenure::expected_commit_cost() const {
  const std::uint64_t bytes = sum_over(units_, &KafkaUnit::uncommitted_bytes);
  return std::max(commit_cost_,
                  static_cast<Duration>(bytes / kCheckpointedBytesPerMillisecond) * kMillisecond);
}

bool Tenure::is_commit_due() {
  if (sum_over(units_, [](KafkaUnit& unit) { return unit.output().bytes(); }) > kMostUncommittedBytes)
    return true;
  const Duration waited = steady_time() - committed_at_;
  if (waited < parts_.setup.settings->commit) return false;
  if (!intake_.is_behind()) return true;
  if (waited >= backlog_delay_)
    backlog_delay_ = std::min(kWorkPerCommitCost * expected_commit_cost(), kLongestCommitDelay);
  return waited >= backlog_delay_;
}

// Units do not depend on each other, so the brokers can take one transaction while the next is compressed.
void Tenure::commit(bool is_last) {
  for (const auto& unit : units_) unit->flush();
  const Time start = steady_time();
  std::future<void> earlier;
  Committer::Commits commits;
  std::size_t bytes = 0;
  for (const auto& unit : units_) {
    std::optional<KafkaUnit::Commit> commit = unit->prepare_commit(parts_.outputs, is_last);
    if (!commit) continue;
    bytes += commit->part.size();
    commits.emplace_back(unit.get(), std::move(*commit));
    if (bytes < kTransactionBytes) continue;
    if (earlier.valid()) earlier.get();
    earlier = std::async(std::launch::async, &Tenure::transact, this, std::exchange(commits, {}));
    bytes = 0;
  }
  if (earlier.valid() || !commits.empty()) {
    if (earlier.valid()) earlier.get();
    if (!commits.empty()) transact(commits);
    commit_cost_ = steady_time() - start;
    push_outboxes();
  }
  committed_at_ = steady_time();
  backlog_delay_ = 0;
}

void Tenure::transact(const Committer::Commits& commits) const {
  parts_.committer.commit(commits, parts_.assignment);
  for (const auto& [unit, commit] : commits) unit->note_committed();
}

void Tenure::push_outboxes() {
  ++round_;
  for (const auto& unit : units_) unit->outbox().push(parts_.setup.sinks, parts_.outputs, round_);
}

void Tenure::empty_outboxes(Duration delay) {
  if (!securing_) {
    if (outbox_bytes() > 0) securing_ = {round_, steady_time(), parts_.outputs.securing()};
  } else if (!securing_->outcome.valid()) {
    if (steady_time() >= securing_->since + delay)
      securing_->outcome = std::async(std::launch::async, securing_->step);
  } else if (securing_->outcome.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
    securing_->since = steady_time();
    if (!securing_->outcome.get()) return;
    for (const auto& unit : units_) unit->outbox().release(securing_->round);
    securing_.reset();
  }
}

void Tenure::hand_on() {
  constexpr Duration kPause = 2 * kMillisecond;
  commit(true);
  for (const Time start = steady_time(); outbox_bytes() > 0 && steady_time() - start < kLongestHandOn;) {
    empty_outboxes(10 * kPause);
    std::this_thread::sleep_for(std::chrono::nanoseconds(kPause));
  }
  commit();
}

void Tenure::hand_over_alerts(MatchNews news) {
  for (const auto& unit : units_) {
    unit->flush();
    std::vector<SinkBatch> batches = unit->output().hand_over_alerts(news);
    for (std::size_t i = 0; i < batches.size(); ++i) {
      if (batches[i].records > 0)
        parts_.outputs.push(parts_.setup.sinks[i].name,
                            std::make_shared<const SinkBatch>(std::move(batches[i])));
    }
  }
}

}  // namespace weir
