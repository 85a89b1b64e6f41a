#pragma once

#include <fmt/core.h>

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "io/log.h"
#include "weir/statistics.h"

namespace weir {

/// Logs what the engine gives up at its memory limit.
class MemoryWatch {
 public:
  explicit MemoryWatch(std::span<const std::string> rules) {
    for (const std::string& name : rules) rules_.push_back({name});
  }

  void look(const Statistics& statistics) {
    for (std::size_t i = 0; i < rules_.size(); ++i) {
      Loss& loss = rules_[i];
      loss.update(statistics.rules[i].shed, [&](std::uint64_t more) {
        return fmt::format("at limits.memory, rule '{}' shed {} events, waits or suppressions", loss.name,
                           more);
      });
    }
    keys_.update(statistics.refused_keys, [](std::uint64_t more) {
      return fmt::format("at limits.memory, {} new or growing entities were refused", more);
    });
  }

 private:
  struct Loss {
    std::string name;
    std::uint64_t logged = 0;
    LimitedLog log;

    void update(std::uint64_t total, const auto& describe) {
      if (total > logged) log.warn([&] { return describe(total - std::exchange(logged, total)); });
    }
  };

  std::vector<Loss> rules_;
  Loss keys_;
};

}  // namespace weir
