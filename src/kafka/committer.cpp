#include "kafka/committer.h"

#include <fmt/core.h>

#include <cstring>
#include <random>

#include "io/wall_clock.h"
#include "kafka/topics.h"
#include "sources/file_lines.h"

namespace weir {
namespace {

/// A transaction is given time to write its bytes at this rate, up to what brokers allow by default.
constexpr std::uint64_t kSlowestBytesPerSecond = 2'000'000;
constexpr Duration kLongestTransaction = 15 * kMinute;

/// The group's generation fences an instance, not its id, so any id that no other instance has will do.
std::string new_transactional_id(const std::string& group) {
  std::random_device random;
  return fmt::format("{}-{:08x}{:08x}", group, random(), random());
}

Duration time_to_write(const Committer::Commits& commits) {
  std::uint64_t bytes = 0;
  for (const auto& [unit, commit] : commits) {
    bytes += commit.part.size();
    for (const std::vector<SinkBatch>& batches : commit.batches) {
      for (const SinkBatch& batch : batches) bytes += batch.lines.size();
    }
  }
  return std::min(static_cast<Duration>(bytes / kSlowestBytesPerSecond) * kSecond, kLongestTransaction);
}

}  // namespace

Committer::Committer(const KafkaSetup& setup, LocalOutputs& outputs)
    : setup_(setup),
      outputs_(outputs),
      transactional_id_(new_transactional_id(setup.settings->group)),
      sinks_(setup.sinks.size()) {}

void Committer::insist(std::string_view doing, const std::function<rd_kafka_error_t*(int)>& request) {
  const Time deadline = steady_time() + timeout_;
  rd_kafka_error_t* error = request(in_milliseconds(timeout_));
  while (error != nullptr && rd_kafka_error_is_retriable(error) != 0 && steady_time() < deadline) {
    rd_kafka_error_destroy(error);
    error = request(in_milliseconds(timeout_));
  }
  check_kafka(error, doing);
}

void Committer::connect(Duration longest_transaction) {
  const Duration needed = std::max(setup_.settings->timeout, longest_transaction);
  // The others wait this long for an instance that dies in a transaction, so it does not stay high.
  if (producer_ && timeout_ >= needed && timeout_ <= 2 * needed) return;
  timeout_ = needed;
  producer_.emplace(*setup_.settings,
                    KafkaProperties{{"transactional.id", transactional_id_},
                                    {"transaction.timeout.ms", std::to_string(in_milliseconds(timeout_))},
                                    {"retry.backoff.ms", "20"}});
  producer_->leave_uncompressed(setup_.settings->checkpoints);
  try {
    insist("start transactions", std::bind_front(rd_kafka_init_transactions, producer_->client()));
    count_partitions(producer_->client(), setup_.settings->checkpoints);
    for (const UnitSink& sink : setup_.sinks) {
      if (sink.kafka) count_partitions(producer_->client(), sink.kafka->topic);
    }
  } catch (const KafkaError&) {
    producer_.reset();
    throw;
  }
}

void Committer::commit(const Commits& commits, const Assignment& assignment) {
  connect(time_to_write(commits));
  try {
    transact(commits, assignment);
  } catch (const KafkaError&) {
    // Readers of the output wait while it is open. If this fails too, the next `connect` ends it.
    constexpr int kAbortMilliseconds = 1000;
    rd_kafka_error_destroy(rd_kafka_abort_transaction(producer_->client(), kAbortMilliseconds));
    producer_.reset();
    throw;
  }
  note_committed(commits);
}

void Committer::transact(const Commits& commits, const Assignment& assignment) {
  check_kafka(rd_kafka_begin_transaction(producer_->client()), "begin a transaction");
  send_messages(commits);
  send_offsets(commits, assignment);
  // Any other limit than the transaction's own would leave the outcome open.
  insist("commit", [&](int) { return rd_kafka_commit_transaction(producer_->client(), -1); });
}

void Committer::send_messages(const Commits& commits) {
  std::vector<std::size_t> ends;  // Among all messages: of each unit's, and then of each sink's.
  std::size_t messages = 0;
  for (const auto& [unit, commit] : commits) {
    ends.push_back(messages += send_checkpoint_part(*producer_, *setup_.settings, unit->number(), commit.part,
                                                    commit.replaces, unit->place().pieces));
  }
  refused_.clear();
  for (std::size_t sink = 0; sink < setup_.sinks.size(); ++sink) {
    for (const auto& [unit, commit] : commits) {
      for (const SinkBatch& batch : commit.batches[sink]) messages += send_batch(sink, batch);
    }
    ends.push_back(messages);
  }

  const std::vector<KafkaProducer::Delivery> deliveries = producer_->flush();
  if (const auto failed = std::ranges::find_if(deliveries, &KafkaProducer::Delivery::error);
      failed != deliveries.end()) {
    const auto place = static_cast<std::size_t>(
        std::ranges::upper_bound(ends, static_cast<std::size_t>(failed - deliveries.begin())) - ends.begin());
    check_kafka(failed->error,
                fmt::format("write to topic '{}'", place < commits.size()
                                                       ? setup_.settings->checkpoints
                                                       : setup_.sinks[place - commits.size()].kafka->topic));
  }
  for (std::size_t i = 0; i < commits.size(); ++i) {
    CheckpointPlace& place = commits[i].first->place();
    if (commits[i].second.replaces) place.mark.first = deliveries[ends[i] - place.pieces].offset;
    place.mark.last = deliveries[ends[i] - 1].offset;
  }
}

std::size_t Committer::send_batch(std::size_t sink, const SinkBatch& batch) {
  std::size_t sent = 0;
  for (std::string_view lines = batch.lines; !lines.empty();) {
    const std::string_view record = take_line(lines);
    if (setup_.sinks[sink].kafka->send(record, *producer_, arena_)) {
      ++sent;
    } else {
      refused_.emplace_back(sink, record);
    }
  }
  return sent;
}

void Committer::send_offsets(const Commits& commits, const Assignment& assignment) {
  PartitionList offsets;
  for (const auto& [unit, commit] : commits) {
    const std::string mark = unit->place().mark.text();
    for (const UnitInput::Partition& partition : unit->input().keyed()) {
      const Feed& feed = partition.feed;
      rd_kafka_topic_partition_t& entry =
          offsets.add(feed.options().topic, unit->number(), feed.cursor().offset);
      entry.metadata = std::memcpy(rd_kafka_mem_malloc(nullptr, mark.size()), mark.data(), mark.size());
      entry.metadata_size = mark.size();
    }
  }
  insist("commit offsets", std::bind_front(rd_kafka_send_offsets_to_transaction, producer_->client(),
                                           offsets.get(), assignment.membership.get()));
}

void Committer::note_committed(const Commits& commits) {
  ++commits_;
  std::vector<std::uint64_t> written(sinks_.size());
  for (const auto& [unit, commit] : commits) {
    checkpoint_bytes_ += commit.part.size();
    snapshots_ += commit.replaces ? 1 : 0;
    for (std::size_t sink = 0; sink < sinks_.size(); ++sink) {
      for (const SinkBatch& batch : commit.batches[sink]) {
        written[sink] += batch.records;
        outputs_.committed(batch);
      }
    }
  }
  for (const auto& [sink, record] : refused_) {
    --written[sink];
    ++sinks_[sink].refused;
    outputs_.refused(setup_.sinks[sink].name, kTooLargeForKafka, record);
  }
  for (std::size_t sink = 0; sink < sinks_.size(); ++sink) sinks_[sink].written += written[sink];
}

void Committer::sample(const SampleWriter& writer) const {
  writer.counter("weir_kafka_commits_total", commits_, "Transactions committed.");
  writer.counter("weir_kafka_snapshots_total", snapshots_, "Checkpoints that were written whole.");
  writer.counter("weir_kafka_checkpoint_bytes_total", checkpoint_bytes_, "Written to the checkpoint topic.");
  for (std::size_t i = 0; i < sinks_.size(); ++i) {
    if (setup_.sinks[i].kafka)
      sample_records(writer.with("sink", setup_.sinks[i].name), sinks_[i].written, sinks_[i].refused);
  }
}

}  // namespace weir
