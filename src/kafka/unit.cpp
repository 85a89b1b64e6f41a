#include "kafka/unit.h"

#include <xxhash.h>

#include "io/wall_clock.h"
#include "kafka/checkpoint_stream.h"
#include "kafka/totals.h"
#include "pipeline/snapshots.h"

namespace weir {
namespace {

constexpr std::uint64_t kCheckpointFormat = 1;
/// A smaller snapshot counts as this large, so that a trickle of input does not cause one at every commit.
constexpr std::uint64_t kLeastSnapshotBytes = std::uint64_t{64} << 10;
/// And a smaller part as this, which bounds the number of pieces.
constexpr std::uint64_t kLeastPartBytes = std::uint64_t{4} << 10;
/// The parts after a snapshot may be this many times its size, which bounds the time to take over.
constexpr std::uint64_t kLaterBytesPerSnapshotByte = 4;
constexpr std::uint64_t kMostLoggedBytes = std::uint64_t{256} << 20;
/// Ticks alone are committed when they come to this.
constexpr std::uint64_t kMostIdleBytes = std::uint64_t{32} << 10;

/// Not of the group, so that a new one which reads the same input gives the same ids.
std::uint64_t id_space_of(const KafkaSetup& setup, std::int32_t unit) {
  std::string topics;
  for (const KafkaTopic& topic : setup.topics) topics += topic.options.topic + ' ';
  return XXH3_64bits_withSeed(topics.data(), topics.size(), static_cast<std::uint64_t>(unit));
}

}  // namespace

KafkaUnit::KafkaUnit(std::int32_t number, const KafkaSetup& setup, const EngineOptions& options,
                     const UnitRules& rules, const StoredCheckpoint& stored)
    : number_(number), setup_(setup), place_(stored.place), input_(setup.topics, number) {
  if (stored.parts.empty()) {
    start_engine(rules.rules, options);
  } else {
    restore(stored.parts, rules.rules, options);
  }
  output_->settle_alerts();
  counted_ = engine_->statistics();
  committed_offset_sum_ = offset_sum();
  input_.connect(*engine_, wall_time());
  if (!stored.parts.empty()) engine_->resume(wall_time());
  for (UnitInput::Partition& partition : input_.partitions()) {
    if (must_read_again(partition.feed.options(), *rules_, rules.rules)) partition.feed.start_at({});
  }
  reload(rules);
}

void KafkaUnit::start_engine(const Rules& rules, EngineOptions options) {
  options.keeps_state = true;
  options.id_space = id_space_of(setup_, number_);
  options.log = &log_;
  rules_ = rules;
  engine_.emplace(rules, options, output_.emplace(setup_.sinks, rules));
}

void KafkaUnit::restore(std::string_view parts, const Rules& present, const EngineOptions& options) {
  PartReader reader(parts);
  const Engine::Reader bytes = std::bind_front(&PartReader::read, &reader);
  const auto next_block = blocks_of(bytes);

  std::string head = next_block();
  Unpacker in(head);
  if (in.number() != kCheckpointFormat) throw BadState("a later release of weir wrote it");
  const std::string_view source = in.text();
  start_engine(source == present.source() ? present : Rules::from_source(source), options);
  for (std::size_t left = in.count(); left > 0; --left) {
    const std::string type(in.text());
    tables_[type] = in.number();
  }
  output_->restore_alerts(in);
  input_.restore_cursors(in);
  outbox_.restore(in);
  engine_->restore(bytes);
  snapshot_bytes_ = reader.content_bytes();

  while (!reader.is_at_end()) {
    const std::uint64_t start = reader.content_bytes();
    head = next_block();
    in = Unpacker(head);
    input_.restore_cursors(in);
    outbox_.restore(in);
    for (std::uint64_t left = in.number(); left > 0; --left) engine_->replay(next_block());
    later_bytes_ += std::max(reader.content_bytes() - start, kLeastPartBytes);
    if (output_->bytes() < kMostLoggedBytes / 16) continue;
    flush();
    output_->take();
  }
  flush();
  output_->take();  // It was committed with these parts.
  allow_log();
  log_.cut();
}

std::optional<Reload> KafkaUnit::reload(const UnitRules& rules) {
  const bool are_new = rules.rules.source() != rules_->source();
  const auto change_rules = [&] {
    if (are_new) {
      // So that no log holds a reload, and the rules stored with the snapshot are those in force.
      log_.give_up();
      engine_->reload(rules.rules);
      flush();
      counted_ = engine_->statistics();
    }
    rules_ = rules.rules;
    input_.use(rules.rules);
  };
  if (TableDigests tables = rules.fill_tables(*engine_, tables_, change_rules); tables != tables_) {
    log_.give_up();
    tables_ = std::move(tables);
  }
  flush();
  return are_new ? output_->reload() : std::nullopt;
}

std::uint64_t KafkaUnit::offset_sum() {
  std::uint64_t sum = 0;
  for (const UnitInput::Partition& partition : input_.partitions())
    sum += static_cast<std::uint64_t>(partition.feed.cursor().offset);
  return sum;
}

std::uint64_t KafkaUnit::uncommitted_bytes() const {
  if (const std::optional<std::size_t> logged = log_.bytes()) return *logged;
  const Statistics now = engine_->statistics();
  return now.state_bytes + now.held_bytes;
}

std::optional<KafkaUnit::Commit> KafkaUnit::prepare_commit(LocalOutputs& outputs, bool is_last) {
  flush();
  const std::optional<std::size_t> logged = log_.bytes();
  if (logged && *logged <= (is_last ? 0 : kMostIdleBytes) && output_->bytes() == 0 &&
      !outbox_.has_changed() && offset_sum() == committed_offset_sum_)
    return std::nullopt;
  committed_offset_sum_ = offset_sum();

  UnitOutput::Produced produced = output_->take();
  for (Reject& reject : produced.rejects) {
    input_.locate(reject);
    outputs.reject(reject);
  }
  for (const std::vector<std::string>& rules : produced.runaways) outputs.runaway(rules);
  for (UnitInput::Partition& partition : input_.partitions()) partition.feed.forget();
  for (std::size_t i = 0; i < setup_.sinks.size(); ++i) {
    if (setup_.sinks[i].kafka) continue;
    for (SinkBatch& batch : std::exchange(produced.batches[i], {}))
      outbox_.add(setup_.sinks[i].name, std::move(batch));
  }

  const std::optional<UnitLog::Entries> entries = log_.take();
  Commit commit{entries ? write_entries(*entries) : write_snapshot(), !entries, std::move(produced.batches)};
  allow_log();
  return commit;
}

void KafkaUnit::save_progress(Packer& out, bool is_whole) {
  input_.save_cursors(out);
  outbox_.save(out, is_whole);
}

std::string KafkaUnit::write_snapshot() {
  std::string head;
  Packer out(head);
  out(kCheckpointFormat, rules_->source(), tables_.size());
  for (const auto& [type, digest] : tables_) out(type, digest);
  output_->save_alerts(out);
  save_progress(out, true);

  log_.allow(kLeastSnapshotBytes);
  PartWriter part;
  part.write_block(head);
  engine_->save_in_place([&part](std::string_view bytes) { part.write(bytes); });
  snapshot_bytes_ = part.content_bytes();
  later_bytes_ = 0;
  return part.finish();
}

std::string KafkaUnit::write_entries(const UnitLog::Entries& entries) {
  std::string head;
  Packer out(head);
  save_progress(out, false);
  out(entries.count);
  PartWriter part;
  part.write_block(head);
  part.write(entries.blocks);
  later_bytes_ += std::max(part.content_bytes(), kLeastPartBytes);
  return part.finish();
}

void KafkaUnit::allow_log() {
  const std::uint64_t snapshot = std::max(snapshot_bytes_, kLeastSnapshotBytes);
  const std::uint64_t most_later = kLaterBytesPerSnapshotByte * snapshot;
  log_.allow(std::min({snapshot, most_later - std::min(most_later, later_bytes_), kMostLoggedBytes}));
}

void KafkaUnit::count(Statistics& totals) {
  Statistics now = engine_->statistics();
  add_increase(totals, counted_, now);
  counted_ = std::move(now);
}

}  // namespace weir
