#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <list>
#include <map>
#include <mutex>
#include <thread>

#include "pipeline/generation.h"

namespace weir {

/// Runs the pipeline on the worker threads. Each worker does whatever is ready: its own shard of a round
/// first, then sequencing, then parsing. So no core is kept for one job, and parsing evens out the load.
/// All members are thread-safe.
class Scheduler {
 public:
  /// Gives the next chunk of a sender, or null if the bytes that it read completed no line. The last is a
  /// `close`.
  using Source = std::function<std::shared_ptr<Chunk>()>;

  Scheduler(std::shared_ptr<Generation> generation, const EngineOptions& options);
  ~Scheduler() { stop(); }
  /// Abandons all work, and returns when the workers have ended.
  void stop();

  void submit(std::shared_ptr<Chunk> chunk, bool is_logged = true) { submit({&chunk, 1}, is_logged); }
  void submit(std::span<std::shared_ptr<Chunk>> chunks, bool is_logged = true);
  /// Waits until more may be submitted. Throws as `flush`.
  void await_room();
  /// Has the workers call `source` when they want more, and returns when it has ended.
  void drain(const Source& source);
  void flush();

  /// As Sender::has_room.
  bool has_room(const std::shared_ptr<SenderState>& sender, std::function<void()> resume);
  /// As Sender::expect_more.
  void expect_more(const std::shared_ptr<SenderState>& sender, bool has_more);
  /// The sender's `resume` will not be called.
  void forget(SenderState& sender);

  std::shared_ptr<Generation> generation() const;
  /// Only from a Chunk::task.
  void replace(std::shared_ptr<Generation> generation);
  Statistics statistics() const;

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Slot {
    std::shared_ptr<Chunk> chunk;
    bool is_ready = false;
    std::size_t extra_weight = 0;  ///< Found by parsing.
  };
  struct Flight {
    std::unique_ptr<Round> round;
    std::size_t stage = 0;
    std::uint32_t shards_done = 0;
  };
  struct HeldBack {
    std::shared_ptr<SenderState> sender;
    std::function<void()> resume;
  };
  struct ShardTurn {
    std::uint64_t next_round = 0;
    bool is_taken = false;
  };

  /// False if the chunk needs no place in the queue.
  bool admit(std::shared_ptr<Chunk> chunk, bool is_logged);
  void enqueue(std::shared_ptr<Chunk> chunk, bool is_logged = true);
  void work(std::uint32_t worker);
  // Each does one task if it can, with the lock released meanwhile.
  bool try_shard(Lock& lock, std::uint32_t worker);
  bool try_sequence(Lock& lock, std::uint32_t worker);
  bool try_task(Lock& lock, std::uint32_t worker);
  bool try_parse(Lock& lock, std::uint32_t worker);
  bool try_read(Lock& lock, std::uint32_t worker);
  void sequence(Lock& lock, std::uint32_t worker, std::vector<std::shared_ptr<Chunk>> chunks);
  void run_shard(Lock& lock, std::uint32_t worker, std::size_t stage, std::uint32_t owner);
  template <class Task>
  void unlocked(Lock& lock, std::uint32_t worker, bool is_serial, Task task);

  Flight* ready_flight(std::size_t stage, std::uint32_t owner);
  bool may_parse() const;
  /// Whether a Chunk::task waits or runs, behind which nothing is taken up.
  bool has_task() const { return claimed_slots_ > 0 && slots_[claimed_slots_ - 1].chunk->task; }
  bool is_idle() const { return slots_.empty() && flights_.empty() && !is_sequencing_; }
  bool has_queue_room() const;
  bool room_for(const SenderState& sender) const;
  void resume_senders();
  void wake_others();

  const EngineOptions options_;
  std::shared_ptr<Generation> generation_;  ///< Changes under the lock, and only while no worker uses it.

  mutable std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable has_progressed_;
  std::uint32_t sleepers_ = 0;
  bool is_stopping_ = false;
  std::exception_ptr error_;

  std::deque<Slot> slots_;         ///< Handed in and not yet sequenced.
  std::size_t claimed_slots_ = 0;  ///< Those at the front, which a worker has taken up.
  std::size_t queued_bytes_ = 0;
  std::size_t claimed_bytes_ = 0;
  Time latest_wall_time_ = 0;
  const Source* source_ = nullptr;
  bool is_reading_ = false;
  bool awaits_room_ = false;
  bool is_sequencing_ = false;
  bool owes_round_ = false;  ///< The publisher was told that one follows.

  std::deque<Flight> flights_;
  std::uint64_t first_flight_ = 0;
  std::vector<std::vector<ShardTurn>> turns_;  ///< By stage, then by worker.
  std::list<HeldBack> held_back_;              ///< Oldest first.
  std::map<SenderState*, std::list<HeldBack>::iterator> held_back_places_;

  std::vector<Duration> busy_;
  Duration serial_busy_ = 0;
  std::vector<std::thread> threads_;
};

}  // namespace weir
