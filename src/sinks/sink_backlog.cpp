#include "sinks/sink_backlog.h"

#include "io/lines.h"

namespace weir {
namespace {

constexpr std::size_t kBacklogMemoryBytes = std::size_t{16} << 20;
constexpr std::size_t kMaxJoinedBytes = std::size_t{1} << 20;

std::size_t cost_of(const SinkBatch& batch) { return batch.lines.capacity() + 2 * sizeof batch; }

}  // namespace

std::string_view SinkOffer::lines() {
  const std::string_view first = std::string_view(batches_.front()->lines).substr(start_);
  if (batches_.size() == 1) return first;
  joined_ = first;
  for (const auto& batch : std::span(batches_).subspan(1)) joined_ += batch->lines;
  return joined_;
}

SinkBacklog::SinkBacklog(Spool spool, SinkInbox& inbox, LatencyHistogram& latency)
    : inbox_(inbox),
      memory_is_shut_(!spool.empty()),
      delivered_(spool.start()),
      spool_(std::move(spool)),
      latency_(latency) {}

bool SinkBacklog::empty() {
  collect_inbox();
  return memory_.empty() && spool_.empty();
}

void SinkBacklog::collect_inbox() {
  while (auto queued = inbox_.pop()) memory_.push_back(std::move(*queued));
}

void SinkBacklog::count_in(const SinkBatch& batch) {
  memory_bytes_ += cost_of(batch);
  memory_records_ += batch.records;
}

bool SinkBacklog::add_to_memory(const QueuedBatch& queued) {
  if (memory_is_shut_ || memory_bytes_ >= kBacklogMemoryBytes) return false;
  count_in(*queued.batch);
  inbox_.push(queued);
  return true;
}

bool SinkBacklog::add(const QueuedBatch& queued, bool may_overfill) {
  memory_is_shut_ = !spool_.empty();
  if (add_to_memory(queued)) return true;
  if (spool_.full() && !may_overfill) return false;
  spool_.append(queued);
  memory_is_shut_ = true;
  inbox_.wake();
  return true;
}

void SinkBacklog::offer(std::size_t records_wanted, SinkOffer& offer) {
  if (memory_.empty()) {
    for (QueuedBatch& queued : spool_.take()) count_in(*memory_.emplace_back(std::move(queued)).batch);
    stored_ = memory_.back().end();
  }
  offer.start_ = removed_bytes_;
  std::size_t bytes = 0;
  std::uint64_t records = 0;
  for (const auto& [batch, position, logged_at] : memory_) {
    bytes += batch->lines.size();
    if (records > 0 && bytes - removed_bytes_ > kMaxJoinedBytes) break;
    offer.batches_.push_back(batch);
    offer.logged_at_ = logged_at;
    records += batch->records;
    if (records - removed_records_ >= records_wanted) break;
  }
}

std::uint64_t SinkBacklog::remove(std::size_t bytes) {
  const Time now = wall_time();
  std::uint64_t total = 0;
  while (bytes > 0) {
    const SinkBatch& batch = *memory_.front().batch;
    const std::string_view part = std::string_view(batch.lines).substr(removed_bytes_, bytes);
    if (const std::size_t whole = whole_lines_size(part); whole > 0)
      delivered_ = memory_.front().position + removed_bytes_ + whole;
    bytes -= part.size();
    removed_bytes_ += part.size();
    const bool ends_batch = removed_bytes_ == batch.lines.size();
    const std::uint64_t records =
        ends_batch ? batch.records - removed_records_ : std::ranges::count(part, '\n');
    latency_.add(now - batch.read_at, records);
    removed_records_ += records;
    total += records;
    if (!ends_batch) break;
    memory_bytes_ -= cost_of(batch);
    memory_.pop_front();
    removed_bytes_ = removed_records_ = 0;
  }
  memory_records_ -= total;
  return total;
}

void SinkBacklog::restart_line() {
  if (removed_bytes_ == 0) return;
  removed_bytes_ = whole_lines_size(std::string_view(memory_.front().batch->lines).substr(0, removed_bytes_));
}

std::vector<QueuedBatch> SinkBacklog::unstored(SinkPosition end) {
  collect_inbox();
  std::vector<QueuedBatch> batches;
  for (const QueuedBatch& queued : memory_) {
    if (queued.position >= stored_ && queued.position < end) batches.push_back(queued);
  }
  if (!batches.empty() && batches.front().position < delivered_) {
    const SinkBatch& first = *batches.front().batch;
    const std::string_view rest = std::string_view(first.lines).substr(delivered_ - batches.front().position);
    batches.front() = {std::make_shared<const SinkBatch>(SinkBatch::of(rest, first.read_at)), delivered_};
  }
  return batches;
}

void SinkBacklog::note_stored(const Spool::Segment& copy) {
  spool_.add_copy(copy);
  stored_ = std::max(stored_, copy.end);
}

}  // namespace weir
