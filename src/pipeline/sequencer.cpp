#include "pipeline/sequencer.h"

#include <fmt/core.h>

#include <set>

#include "core/time_text.h"
#include "pipeline/log_entry.h"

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
  wall_time_ = std::max(wall_time_, chunk->now);
  switch (chunk->kind) {
    case Chunk::Kind::open:
      return open(chunk->sender, chunk->now);
    case Chunk::Kind::hold_back:
    case Chunk::Kind::let_go:
      chunk->sender->is_held_back = chunk->kind == Chunk::Kind::hold_back;
      chunk->sender->was_held_back = true;
      return;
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
      senders_.erase(chunk->sender->number);
      return order_->close(*chunk->sender);
    case Chunk::Kind::abandon:
      chunk->sender->is_abandoned = has_abandoned_ = true;
      return order_->abandon(*chunk->sender);
    case Chunk::Kind::resume:
      for (const auto& [number, sender] : senders_) sender->is_held_back = false;
      return order_->resume(chunk->now, chunk->follows_wall);
    case Chunk::Kind::prune:
      return add_upkeep(Upkeep::Kind::prune, chunk->table);
    case Chunk::Kind::pause:
    case Chunk::Kind::carry_on:
      return rounds_.pause_state_rules(chunk->kind == Chunk::Kind::pause);
    case Chunk::Kind::reload:
    case Chunk::Kind::save:
    case Chunk::Kind::restore:
      return;
    case Chunk::Kind::tick:
      return tick(chunk->now);
    case Chunk::Kind::finish:
      order_->finish();
      // Only a stream's stand-in clock is not known to its order.
      return rounds_.advance(
          after(order_->clock() == kNoTime ? chunk->now : order_->clock(), chunk->advance));
  }
}

void Sequencer::open(const std::shared_ptr<SenderState>& sender, Time now) {
  sources_.try_emplace(sender->options.source);
  senders_[sender->number] = sender;
  if (!sender->table.empty()) add_upkeep(Upkeep::Kind::mark, sender->table);
  order_->open(*sender, now);
}

void Sequencer::tick(Time now) {
  order_->tick(now);
  if (!has_abandoned_) return;
  std::erase_if(senders_,
                [](const auto& entry) { return entry.second->is_abandoned && !entry.second->holds_clock; });
  has_abandoned_ =
      std::ranges::any_of(senders_, [](const auto& entry) { return entry.second->is_abandoned; });
}

void Sequencer::add_upkeep(Upkeep::Kind kind, std::string_view table) {
  if (const std::optional<TypeId> type = find_table(network_.rules, table)) rounds_.add_upkeep(kind, *type);
}

void Sequencer::take_stateless_records(const std::shared_ptr<Chunk>& chunk) {
  chunk->objects_before = std::exchange(objects_, objects_ + chunk->objects());
  if (!chunk->stateless.effects.empty()) rounds_.current().with_stateless_records.push_back(chunk);
}

void Sequencer::take_lines(const std::shared_ptr<Chunk>& chunk) {
  chunk->lines_before = chunk->sender->lines;
  chunk->newest_before = chunk->sender->newest;
  chunk->sender->lines += chunk->lines;
  SourceStatistics& source = sources_[chunk->sender->options.source];
  source.objects += chunk->objects_read;
  source.untyped += chunk->untyped;
  for (const Chunk::BadLine& bad : chunk->bad_lines) reject(*chunk, bad);
  take_stateless_records(chunk);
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
      if (!port.admits(lateness)) skipped.insert_range(port.rules);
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

void Sequencer::save(Packer& out) const {
  out(last_root(), objects_, wall_time_, senders_.size());
  for (const auto& [number, sender] : senders_) {
    pack_sender(*sender, out);
    out(sender->lines, sender->newest, sender->watermark.load(), sender->last_heard, sender->unread_ticks,
        sender->is_held_back, sender->was_held_back, sender->holds_clock, sender->is_abandoned);
  }
  std::string clock;
  Packer clock_out(clock);
  rounds_.save(clock_out);
  order_->save(clock_out);
  out(network_.has_time(), clock);
}

void Sequencer::restore(Unpacker& in, Senders& senders) {
  rounds_.continue_after(in.number());
  objects_ = in.number();
  rounds_.set_wall_time(wall_time_ = in.integer());
  for (std::size_t left = in.count(); left > 0; --left) {
    const std::shared_ptr<SenderState> saved = unpack_sender(in);
    SenderState& sender = *senders.try_emplace(saved->number, saved).first->second;
    sender.lines = in.number();
    sender.newest = in.integer();
    sender.watermark = in.integer();
    sender.last_heard = in.integer();
    sender.unread_ticks = static_cast<int>(in.integer());
    for (bool* flag :
         {&sender.is_held_back, &sender.was_held_back, &sender.holds_clock, &sender.is_abandoned})
      *flag = in.flag();
    has_abandoned_ |= sender.is_abandoned;
  }
  senders_ = senders;
  const bool had_time = in.flag();
  Unpacker clock(in.text());
  if (had_time == network_.has_time()) {
    rounds_.restore(clock);
    order_->restore(clock, senders_);
  } else {
    // Times of one kind say nothing of the other, so the clock starts again.
    for (const auto& [number, sender] : senders_) {
      sender->newest = kNoTime;
      sender->holds_clock = false;
      if (!sender->is_abandoned) order_->open(*sender, wall_time_);
    }
  }
  rounds_.add_upkeep(Upkeep::Kind::settle);
}

void Sequencer::hold_again(const std::shared_ptr<Chunk>& chunk) {
  if (!chunk->stateless.effects.empty()) take_stateless_records(chunk);
  order_->hold_again(chunk);
}

bool Sequencer::is_too_far_ahead(const SenderState& sender) const {
  return held_bytes_.load(std::memory_order_relaxed) > most_held_for_others_ &&
         sender.watermark.load(std::memory_order_relaxed) > clock_.load(std::memory_order_relaxed);
}

void Sequencer::add_statistics(Statistics& statistics) const {
  const std::lock_guard lock(statistics_mutex_);
  statistics.sources = sources_;
  for (RuleId rule = 0; rule < late_skips_.size(); ++rule)
    statistics.rules[rule].late_skips += late_skips_[rule];
  statistics.clock = clock_.load(std::memory_order_relaxed);
  statistics.held_bytes = held_bytes_.load(std::memory_order_relaxed);
}

}  // namespace weir
