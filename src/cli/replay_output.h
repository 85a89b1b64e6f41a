#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/replay_engine.h"
#include "cli/replay_origins.h"

namespace weir {

/// Passes what an engine produces on to a listener, with each reject traced to its file and line.
class ReplayOutput : public Output {
 public:
  ReplayOutput(const std::vector<ReplayInput>& inputs, std::string unwrap, ReplayListener listener)
      : inputs_(inputs), unwrap_(std::move(unwrap)), listener_(std::move(listener)) {}

  /// Starts the next sender, whose lines are then told to `origins()` unless they are those of a file.
  SenderOptions begin_sender();
  LineOrigins& origins() { return origins_; }
  /// Once the engine has finished.
  ReplayResult result(const Engine& engine) const;

  void records(Records records) override;
  void reject(const Reject& reject) override;
  void runaway(const std::vector<std::string>& rules) override;

 private:
  const std::vector<ReplayInput>& inputs_;
  std::string unwrap_;
  ReplayListener listener_;
  LineOrigins origins_;
  std::uint64_t rejects_ = 0;
  std::uint64_t runaways_ = 0;
};

}  // namespace weir
