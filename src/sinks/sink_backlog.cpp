#include "sinks/sink_backlog.h"

#include "sinks/sink.h"
#include "sinks/spool_format.h"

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
    : inbox_(inbox), memory_is_shut_(!spool.empty()), spool_(std::move(spool)), latency_(latency) {}

bool SinkBacklog::empty() {
  collect_inbox();
  return memory_.empty() && spool_.empty();
}

void SinkBacklog::collect_inbox() {
  while (auto batch = inbox_.pop()) memory_.push_back(std::move(batch));
}

void SinkBacklog::count_in(const SinkBatch& batch) {
  memory_bytes_ += cost_of(batch);
  memory_records_ += batch.records;
}

bool SinkBacklog::add_to_memory(const std::shared_ptr<const SinkBatch>& batch) {
  if (memory_is_shut_ || memory_bytes_ >= kBacklogMemoryBytes) return false;
  count_in(*batch);
  inbox_.push(batch);
  return true;
}

bool SinkBacklog::add(const std::shared_ptr<const SinkBatch>& batch, bool may_overfill) {
  memory_is_shut_ = !spool_.empty();
  if (add_to_memory(batch)) return true;
  if (spool_.full() && !may_overfill) return false;
  spool_.append(*batch);
  memory_is_shut_ = true;
  inbox_.wake();
  return true;
}

void SinkBacklog::offer(std::size_t records_wanted, SinkOffer& offer) {
  if (memory_.empty()) {
    for (SinkBatch& batch : spool_.take())
      count_in(*memory_.emplace_back(std::make_shared<const SinkBatch>(std::move(batch))));
    batches_from_spool_ = memory_.size();
  }
  offer.start_ = removed_bytes_;
  std::size_t bytes = 0;
  std::uint64_t records = 0;
  for (const auto& batch : memory_) {
    bytes += batch->lines.size();
    if (records > 0 && bytes - removed_bytes_ > kMaxJoinedBytes) break;
    offer.batches_.push_back(batch);
    records += batch->records;
    if (records - removed_records_ >= records_wanted) break;
  }
}

std::uint64_t SinkBacklog::remove(std::size_t bytes) {
  const Time now = wall_time();
  std::uint64_t total = 0;
  while (bytes > 0) {
    const SinkBatch& batch = *memory_.front();
    const std::string_view part = std::string_view(batch.lines).substr(removed_bytes_, bytes);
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
    if (batches_from_spool_ == 1) spool_.release();
    if (batches_from_spool_ > 0) --batches_from_spool_;
  }
  memory_records_ -= total;
  return total;
}

void SinkBacklog::restart_line() {
  if (removed_bytes_ == 0) return;
  removed_bytes_ = whole_lines_size(std::string_view(memory_.front()->lines).substr(0, removed_bytes_));
}

std::uint64_t SinkBacklog::keep() {
  collect_inbox();
  restart_line();
  std::string frames;
  std::size_t start = removed_bytes_;
  std::uint64_t records = 0;
  for (const auto& batch : memory_) {
    write_spool_frame(std::string_view(batch->lines).substr(std::exchange(start, 0)), batch->read_at, frames);
    records += batch->records;
  }
  spool_.keep(frames);
  return records - removed_records_;
}

}  // namespace weir
