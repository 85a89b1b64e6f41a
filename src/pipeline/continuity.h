#pragma once

#include <mutex>

#include "pipeline/scheduler.h"

namespace weir {

/// Carries an engine's state from one process to the next, and from one rule set to the next.
/// The members are those of Engine, and thread-safe.
class Continuity {
 public:
  /// All three must outlive it.
  Continuity(Scheduler& scheduler, const EngineOptions& options, Output& output)
      : scheduler_(scheduler), options_(options), output_(output), latest_(scheduler.generation()) {}

  /// Those that what is handed in now will meet.
  Rules latest_rules() const;
  /// Numbers a sender, apart from those that were recovered too.
  std::uint64_t next_sender() { return next_sender_++; }

  void reload(const Rules& rules, bool is_logged);
  void save(std::function<void(std::unique_ptr<Snapshot>)> taken);
  void save_in_place(const std::function<void(std::string_view)>& write);
  void restore(const Engine::Reader& snapshot);
  void replay(std::string_view entry);
  std::shared_ptr<SenderState> adopt(std::string_view source, std::string_view name);
  void resume(Time now);

 private:
  using Lock = std::unique_lock<std::mutex>;

  void require_state() const;
  Lock lock();
  /// Gives what is left of the present generation, if freeing that can wait.
  std::shared_ptr<Generation> take_over(const std::shared_ptr<Generation>& next, const Handover& handover);

  Scheduler& scheduler_;
  const EngineOptions& options_;
  Output& output_;
  std::atomic<std::uint64_t> next_sender_{0};

  std::mutex mutex_;
  mutable std::mutex latest_mutex_;  ///< Never held for long.
  std::shared_ptr<const Generation> latest_;
  Senders recovered_;
};

}  // namespace weir
