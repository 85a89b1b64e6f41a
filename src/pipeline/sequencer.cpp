#include "pipeline/sequencer.h"

#include <fmt/core.h>

#include <set>

#include "core/time_text.h"

namespace weir {

Sequencer::Sequencer(const Network& network, const EngineOptions& options)
    : network_(network),
      most_held_for_others_(std::min(options.hold_bytes / 2, std::size_t{64} << 20)),
      late_skips_(network.rules.rules.size()) {
  if (options.input == EngineOptions::Input::sorted_files) {
    order_ = make_file_order(rounds_, options.hold_bytes);
  } else if (!network.has_time()) {
    order_ = make_arrival_order(rounds_, options.follows_wall);
  } else {
    order_ = make_stream_order(rounds_, options, std::bind_front(&Sequencer::note_late, this));
  }
}

std::vector<std::unique_ptr<Round>> Sequencer::take(std::span<const std::shared_ptr<Chunk>> chunks,
                                                    bool needs_round) {
  const std::lock_guard lock(statistics_mutex_);
  for (const auto& chunk : chunks) take(chunk);
  if (needs_round) rounds_.current();
  clock_.store(order_->clock(), std::memory_order_relaxed);
  held_bytes_.store(order_->held_bytes(), std::memory_order_relaxed);
  return rounds_.take();
}

void Sequencer::take(const std::shared_ptr<Chunk>& chunk) {
  rounds_.set_wall_time(chunk->now);
  switch (chunk->kind) {
    case Chunk::Kind::open:
      sources_.try_emplace(chunk->sender->options.source);
      return order_->open(*chunk->sender, chunk->now);
    case Chunk::Kind::lines:
      return take_lines(chunk);
    case Chunk::Kind::confirm: {
      auto since = std::exchange(chunk->sender->unconfirmed, {.lines_before = chunk->sender->lines});
      rounds_.current().confirmations.emplace_back(
          [done = std::move(chunk->confirmation), since = std::move(since)]() mutable {
            done(std::move(since.first_rejects), since.rejects);
          });
      return;
    }
    case Chunk::Kind::close:
      return order_->close(*chunk->sender);
    case Chunk::Kind::tick:
      return order_->tick(chunk->now);
    case Chunk::Kind::finish:
      order_->finish();
      // Only a stream's stand-in clock is not known to its order.
      return rounds_.advance(
          after(order_->clock() == kNoTime ? chunk->now : order_->clock(), chunk->advance));
  }
}

void Sequencer::take_lines(const std::shared_ptr<Chunk>& chunk) {
  chunk->lines_before = chunk->sender->lines;
  chunk->newest_before = chunk->sender->newest;
  chunk->sender->lines += chunk->lines;
  SourceStatistics& source = sources_[chunk->sender->options.source];
  source.objects += chunk->objects_read;
  source.untyped += chunk->untyped;
  for (const Chunk::BadLine& bad : chunk->bad_lines) reject(*chunk, bad);
  if (!chunk->stateless.effects.empty()) rounds_.current().with_stateless_records.push_back(chunk);
  if (chunk->objects() > 0) order_->admit(chunk);
}

void Sequencer::note_late(const Chunk& chunk, std::uint32_t object, Duration lateness) {
  SourceStatistics& source = sources_[chunk.sender->options.source];
  ++source.late;
  source.greatest_lateness = std::max(source.greatest_lateness, lateness);

  const Arrival& arrival = chunk.arrivals[object];
  std::set<RuleId> skipped;
  for (const Lane& lane : chunk.lanes) {
    for (const Item& item : lane.of_objects(object, object + 1)) {
      const Port& port = network_.ports[item.port];
      if (!port.admits(lateness)) skipped.insert(port.rules.begin(), port.rules.end());
    }
  }
  if (skipped.empty()) return;
  for (const RuleId rule : skipped) ++late_skips_[rule];
  const std::string_view rest = chunk.block.text.substr(arrival.offset);
  reject(chunk,
         {arrival.line, RejectReason::late,
          fmt::format("it came {} behind the clock, too late for rule '{}'{}", format_duration(lateness),
                      network_.rules.rules[*skipped.begin()].name, skipped.size() > 1 ? " and others" : ""),
          rest.substr(0, rest.find_first_of("\r\n"))});
}

void Sequencer::reject(const Chunk& chunk, const Chunk::BadLine& bad) {
  constexpr std::size_t kStartOfLongLine = 1024;
  const SenderOptions& sender = chunk.sender->options;
  ++sources_[sender.source].rejects.at(static_cast<std::size_t>(bad.reason));
  const std::string_view text =
      bad.reason == RejectReason::too_long ? bad.text.substr(0, kStartOfLongLine) : bad.text;
  rounds_.current().rejects.push_back({sender.source, sender.name, chunk.lines_before + bad.line + 1,
                                       bad.reason, bad.cause, std::string(text)});
  SenderState::Unconfirmed& unconfirmed = chunk.sender->unconfirmed;
  if (sender.confirms && ++unconfirmed.rejects <= kMaxConfirmedRejects) {
    unconfirmed.first_rejects.push_back(rounds_.current().rejects.back());
    unconfirmed.first_rejects.back().line -= unconfirmed.lines_before;
  }
}

bool Sequencer::is_too_far_ahead(const SenderState& sender) const {
  return held_bytes_.load(std::memory_order_relaxed) > most_held_for_others_ &&
         sender.watermark.load(std::memory_order_relaxed) > clock_.load(std::memory_order_relaxed);
}

void Sequencer::add_statistics(Statistics& statistics) const {
  const std::lock_guard lock(statistics_mutex_);
  statistics.sources = sources_;
  for (RuleId rule = 0; rule < late_skips_.size(); ++rule)
    statistics.rules[rule].late_skips = late_skips_[rule];
  statistics.clock = clock_.load(std::memory_order_relaxed);
  statistics.held_bytes = held_bytes_.load(std::memory_order_relaxed);
}

}  // namespace weir
