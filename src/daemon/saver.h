#pragma once

#include <future>

#include "daemon/outputs.h"

namespace weir {

/// Takes snapshots, so that the log stays short. For the thread that sends to the engine, but for `sample`.
class Saver {
 public:
  /// `add_entries` adds what that thread keeps. A snapshot is due when the log passes `log_bytes`, or twice
  /// the last snapshot if that is more.
  Saver(StateStore& store, Engine& engine, Outputs& outputs, std::uint64_t log_bytes,
        std::function<void(LateEntries&)> add_entries);

  /// Starts one, on another thread, if it is due. One that fails is logged and tried again.
  void look();
  /// Waits for the one that `look` has started.
  void await();
  /// After `await`: returns once all that has been sent is in a snapshot. Throws std::runtime_error.
  void save();
  void sample(const SampleWriter& writer) const;

 private:
  struct Taken {
    std::unique_ptr<Snapshot> engine;
    Outputs::Cut outputs;
    LateEntries entries;
  };

  std::future<Taken> take();
  void write(Taken taken);

  StateStore& store_;
  Engine& engine_;
  Outputs& outputs_;
  std::uint64_t log_bytes_;
  std::function<void(LateEntries&)> add_entries_;
  std::atomic<bool> is_busy_{false};
  std::atomic<Time> retry_at_{kNever};  ///< In steady time.
  Count saved_{0};
  Count failed_{0};
  Count last_duration_{0};
  std::future<void> job_;
};

}  // namespace weir
