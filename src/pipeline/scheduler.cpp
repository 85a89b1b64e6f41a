#include "pipeline/scheduler.h"

#include <chrono>
#include <system_error>

#include "pipeline/log_entry.h"

namespace weir {
namespace {

constexpr std::size_t kRoundsPerWorker = 4;

/// Waking another worker costs more than running its shard for so few objects.
bool is_light(const Round& round) { return round.work < 64; }

}  // namespace

Scheduler::Scheduler(std::shared_ptr<Generation> generation, const EngineOptions& options)
    : options_(options), busy_(options.workers) {
  replace(std::move(generation));
  try {
    for (std::uint32_t worker = 0; worker < options.workers; ++worker)
      threads_.emplace_back(&Scheduler::work, this, worker);
  } catch (const std::system_error& error) {
    stop();
    throw std::system_error(error.code(), "cannot start a worker thread");
  }
}

void Scheduler::stop() {
  {
    const Lock lock(mutex_);
    is_stopping_ = true;
  }
  has_work_.notify_all();
  for (std::thread& thread : std::exchange(threads_, {})) thread.join();
}

std::shared_ptr<Generation> Scheduler::generation() const {
  const Lock lock(mutex_);
  return generation_;
}

void Scheduler::replace(std::shared_ptr<Generation> generation) {
  const Lock lock(mutex_);
  generation_.swap(generation);
  turns_.assign(generation_->stages.count(),
                std::vector(options_.workers, ShardTurn{.next_round = first_flight_}));
}

void Scheduler::enqueue(std::shared_ptr<Chunk> chunk, bool is_logged) {
  if (is_logged && options_.log != nullptr) append_to_log(*chunk, *options_.log);
  queued_bytes_ += chunk->weight();
  slots_.push_back({std::move(chunk)});
}

bool Scheduler::admit(std::shared_ptr<Chunk> chunk, bool is_logged) {
  latest_wall_time_ = std::max(latest_wall_time_, chunk->now);
  if (chunk->now == 0 && !chunk->sender && chunk->kind != Chunk::Kind::tick) chunk->now = latest_wall_time_;
  const bool follows_tick = slots_.size() > claimed_slots_ && slots_.back().chunk->kind == Chunk::Kind::tick;
  // Ticks must not pile up behind a stuck sink, but one that is in a log cannot be taken back.
  if (chunk->kind == Chunk::Kind::tick && follows_tick && is_logged) {
    if (options_.log == nullptr) slots_.back().chunk = chunk;
    if (options_.log == nullptr || !has_queue_room()) return false;
  }
  enqueue(std::move(chunk), is_logged);
  return true;
}

void Scheduler::submit(std::span<std::shared_ptr<Chunk>> chunks, bool is_logged) {
  Lock lock(mutex_);
  if (error_) return;
  bool has_more = false;
  for (std::shared_ptr<Chunk>& chunk : chunks) has_more |= admit(std::move(chunk), is_logged);
  if (!has_more) return;
  // A worker that is awake will get to a little more sooner than another can wake.
  const bool needs_worker =
      sleepers_ == options_.workers || queued_bytes_ - claimed_bytes_ >= options_.chunk_bytes / 4;
  lock.unlock();
  if (needs_worker) has_work_.notify_one();
}

void Scheduler::drain(const Source& source) {
  Lock lock(mutex_);
  has_progressed_.wait(lock, [&] { return source_ == nullptr || error_; });
  source_ = &source;
  has_work_.notify_all();
  has_progressed_.wait(lock, [&] { return source_ != &source || (error_ && !is_reading_); });
  if (error_) std::rethrow_exception(error_);
}

void Scheduler::flush() {
  Lock lock(mutex_);
  has_progressed_.wait(lock, [&] { return is_idle() || error_; });
  if (error_) std::rethrow_exception(error_);
}

void Scheduler::await_room() {
  Lock lock(mutex_);
  awaits_room_ = true;
  has_progressed_.wait(lock, [&] { return has_queue_room(); });
  awaits_room_ = false;
  if (error_) std::rethrow_exception(error_);
}

bool Scheduler::has_queue_room() const {
  constexpr std::size_t kQueuedPerWorker = std::size_t{1} << 20;
  // So that datagrams are still read while the rules change.
  constexpr std::size_t kQueuedInTask = std::size_t{64} << 20;
  return error_ || queued_bytes_ < kQueuedPerWorker * options_.workers + (has_task() ? kQueuedInTask : 0);
}

bool Scheduler::room_for(const SenderState& sender) const {
  return has_queue_room() && (error_ || !generation_->sequencer.is_too_far_ahead(sender));
}

bool Scheduler::has_room(const std::shared_ptr<SenderState>& sender, std::function<void()> resume) {
  const Lock lock(mutex_);
  if (room_for(*sender)) return true;
  const auto [place, is_new] = held_back_places_.try_emplace(sender.get());
  if (is_new) {
    place->second = held_back_.insert(held_back_.end(), {sender});
    enqueue(make_message(Chunk::Kind::hold_back, sender, latest_wall_time_));
    if (sleepers_ == options_.workers) has_work_.notify_one();
  }
  place->second->resume = std::move(resume);
  return false;
}

/// To the clock, that is the same as being held back.
void Scheduler::expect_more(const std::shared_ptr<SenderState>& sender, bool has_more) {
  const Lock lock(mutex_);
  if (std::exchange(sender->expects_more, has_more) == has_more) return;
  if (error_ || held_back_places_.contains(sender.get())) return;
  enqueue(make_message(has_more ? Chunk::Kind::hold_back : Chunk::Kind::let_go, sender, latest_wall_time_));
  if (sleepers_ == options_.workers) has_work_.notify_one();
}

void Scheduler::forget(SenderState& sender) {
  const Lock lock(mutex_);
  if (const auto place = held_back_places_.extract(&sender)) held_back_.erase(place.mapped());
}

/// In turn, and while there is work only a few: if all were let go at once, most would just be held back
/// again.
void Scheduler::resume_senders() {
  constexpr std::size_t kFew = 4;
  if (!has_queue_room()) return;
  std::size_t wanted = slots_.empty() || error_ ? held_back_.size() : kFew;
  for (auto held = held_back_.begin(); held != held_back_.end() && wanted > 0;) {
    if (!room_for(*held->sender)) {
      ++held;
      continue;
    }
    --wanted;
    if (!held->sender->expects_more)
      enqueue(make_message(Chunk::Kind::let_go, held->sender, latest_wall_time_));
    held->resume();
    held_back_places_.erase(held->sender.get());
    held = held_back_.erase(held);
  }
}

void Scheduler::work(std::uint32_t worker) {
  Lock lock(mutex_);
  while (!is_stopping_ && !error_) {
    try {
      if (try_shard(lock, worker) || try_sequence(lock, worker) || try_task(lock, worker) ||
          try_parse(lock, worker) || try_read(lock, worker))
        continue;
    } catch (...) {
      if (!lock) lock.lock();
      if (!error_) error_ = std::current_exception();
      break;
    }
    if (is_idle()) has_progressed_.notify_all();
    ++sleepers_;
    has_work_.wait(lock);
    --sleepers_;
  }
  resume_senders();
  has_progressed_.notify_all();
}

void Scheduler::wake_others() {
  if (sleepers_ == 0) return;
  const bool has_input =
      source_ != nullptr ? !is_reading_ : queued_bytes_ - claimed_bytes_ >= options_.chunk_bytes / 4;
  if (std::ranges::any_of(flights_, [](const Flight& flight) { return !is_light(*flight.round); })) {
    has_work_.notify_all();
  } else if (has_input && may_parse()) {
    has_work_.notify_one();
  }
}

template <class Task>
void Scheduler::unlocked(Lock& lock, std::uint32_t worker, bool is_serial, Task task) {
  lock.unlock();
  const auto start = std::chrono::steady_clock::now();
  task();
  const Duration spent = std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
  lock.lock();
  busy_[worker] += spent;
  if (is_serial) serial_busy_ += spent;
}

Scheduler::Flight* Scheduler::ready_flight(std::size_t stage, std::uint32_t owner) {
  const ShardTurn& turn = turns_[stage][owner];
  // A shard that ran far ahead of the others would pile up journals.
  const std::size_t within_reach = std::min(flights_.size(), kRoundsPerWorker * options_.workers);
  if (turn.is_taken || turn.next_round - first_flight_ >= within_reach) return nullptr;
  Flight& flight = flights_[turn.next_round - first_flight_];
  return flight.stage == stage ? &flight : nullptr;
}

bool Scheduler::try_shard(Lock& lock, std::uint32_t worker) {
  if (flights_.empty()) return false;
  for (std::uint32_t step = 0; step < options_.workers; ++step) {
    const std::uint32_t owner = (worker + step) % options_.workers;
    for (std::size_t stage = generation_->stages.count(); stage-- > 0;) {
      const Flight* const flight = ready_flight(stage, owner);
      if (flight == nullptr || (owner != worker && !is_light(*flight->round))) continue;
      run_shard(lock, worker, stage, owner);
      return true;
    }
  }
  return false;
}

void Scheduler::run_shard(Lock& lock, std::uint32_t worker, std::size_t stage, std::uint32_t owner) {
  Flight& flight = *ready_flight(stage, owner);
  ShardTurn& turn = turns_[stage][owner];
  turn.is_taken = true;
  unlocked(lock, worker, false, [&] { generation_->stages.run(*flight.round, stage, owner); });

  std::unique_ptr<Round> finished;
  if (++flight.shards_done == options_.workers) {
    // The shard stays taken meanwhile, so no later round can get here first.
    const bool is_last = stage + 1 == generation_->stages.count();
    const bool more_follows = flights_.size() > 1 || queued_bytes_ >= options_.chunk_bytes;
    if (is_last) owes_round_ = more_follows;
    unlocked(lock, worker, true, [&] {
      generation_->stages.merge(*flight.round, stage);
      if (is_last) generation_->publisher.publish(*flight.round, more_follows);
    });
    flight.shards_done = 0;
    ++flight.stage;
    if (is_last) {
      finished = std::move(flight.round);
      flights_.pop_front();
      ++first_flight_;
    }
  }
  turn = {.next_round = turn.next_round + 1};
  wake_others();
  if (finished) unlocked(lock, worker, false, [&] { finished.reset(); });
}

bool Scheduler::may_parse() const {
  constexpr std::size_t kChunksPerWorker = 4;
  const std::size_t most_claimed =
      std::max(options_.chunk_bytes, sizeof(Chunk)) * options_.workers * kChunksPerWorker;
  return claimed_bytes_ < most_claimed && !has_task();
}

bool Scheduler::try_sequence(Lock& lock, std::uint32_t worker) {
  if (is_sequencing_ || slots_.empty() || !slots_.front().is_ready) return false;
  if (flights_.size() >= kRoundsPerWorker * options_.workers) return false;
  // Small chunks that are waiting anyway share a round.
  if (claimed_slots_ < slots_.size() && claimed_bytes_ < options_.chunk_bytes / 2 && !has_task())
    return false;

  std::vector<std::shared_ptr<Chunk>> chunks;
  for (; !slots_.empty() && slots_.front().is_ready; slots_.pop_front()) {
    const std::size_t weight = slots_.front().chunk->weight() + slots_.front().extra_weight;
    queued_bytes_ -= weight;
    claimed_bytes_ -= weight;
    --claimed_slots_;
    chunks.push_back(std::move(slots_.front().chunk));
  }
  sequence(lock, worker, std::move(chunks));
  return true;
}

bool Scheduler::try_task(Lock& lock, std::uint32_t worker) {
  if (claimed_slots_ != 1 || !has_task() || is_sequencing_ || !flights_.empty()) return false;
  is_sequencing_ = true;
  owes_round_ = false;
  unlocked(lock, worker, true, [&, &task = slots_.front().chunk->task] {
    generation_->publisher.flush();
    task();
  });
  std::shared_ptr<Chunk> done = std::move(slots_.front().chunk);
  queued_bytes_ -= done->weight();
  claimed_bytes_ = claimed_slots_ = 0;
  slots_.pop_front();
  sequence(lock, worker, {});
  // A task may leave much to be freed, which the other workers need not wait for.
  has_work_.notify_all();
  unlocked(lock, worker, false, [&] { done.reset(); });
  return true;
}

void Scheduler::sequence(Lock& lock, std::uint32_t worker, std::vector<std::shared_ptr<Chunk>> chunks) {
  std::vector<std::unique_ptr<Round>> rounds;
  is_sequencing_ = true;
  const bool needs_round = owes_round_;
  unlocked(lock, worker, true, [&] {
    rounds = generation_->sequencer.take(chunks, needs_round);
    for (const auto& round : rounds) generation_->stages.prepare(*round);
    chunks.clear();
  });
  is_sequencing_ = false;
  for (auto& round : rounds) flights_.push_back({std::move(round)});
  resume_senders();
  wake_others();
  if (awaits_room_ && has_queue_room()) has_progressed_.notify_all();
}

bool Scheduler::try_parse(Lock& lock, std::uint32_t worker) {
  if (claimed_slots_ == slots_.size() || !may_parse()) return false;
  Slot& slot = slots_[claimed_slots_++];
  claimed_bytes_ += slot.chunk->weight();
  if (slot.chunk->kind == Chunk::Kind::lines) {
    wake_others();
    unlocked(lock, worker, false, [&] { generation_->stages.parse(*slot.chunk, worker); });
  }
  // Items far outweigh the text where each object meets hundreds of rules.
  slot.extra_weight = slot.chunk->items * sizeof(Item) / 4;
  claimed_bytes_ += slot.extra_weight;
  queued_bytes_ += slot.extra_weight;
  slot.is_ready = !slot.chunk->task;
  return true;
}

bool Scheduler::try_read(Lock& lock, std::uint32_t worker) {
  if (source_ == nullptr || is_reading_ || !may_parse()) return false;
  is_reading_ = true;
  std::shared_ptr<Chunk> chunk;
  std::exception_ptr failure;
  unlocked(lock, worker, true, [&, &source = *source_] {
    try {
      chunk = source();
    } catch (...) {
      failure = std::current_exception();
    }
  });
  is_reading_ = false;
  if (failure) std::rethrow_exception(failure);
  if (!chunk) return true;
  if (chunk->kind == Chunk::Kind::close) {
    source_ = nullptr;
    has_progressed_.notify_all();
  }
  enqueue(std::move(chunk), false);
  // At once, while its bytes are in this core's cache.
  try_parse(lock, worker);
  return true;
}

Statistics Scheduler::statistics() const {
  Statistics statistics = generation()->statistics();
  const Lock lock(mutex_);
  statistics.worker_busy = busy_;
  statistics.serial_busy = serial_busy_;
  return statistics;
}

}  // namespace weir
