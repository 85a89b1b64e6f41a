#pragma once

#include <fmt/core.h>

#include <map>
#include <string>
#include <utility>

#include "io/log.h"
#include "weir/statistics.h"

namespace weir {

/// Logs what the engine gives up at its memory limit.
class MemoryWatch {
 public:
  void look(const Statistics& statistics) {
    for (const RuleStatistics& rule : statistics.rules) {
      if (rule.shed == 0) continue;
      rules_[rule.name].update(rule.shed, [&](std::uint64_t more) {
        return fmt::format("at limits.memory, rule '{}' shed {} events, waits or suppressions", rule.name,
                           more);
      });
    }
    keys_.update(statistics.refused_keys, [](std::uint64_t more) {
      return fmt::format("at limits.memory, {} new or growing entities were refused", more);
    });
  }

 private:
  struct Loss {
    std::uint64_t logged = 0;
    LimitedLog log;

    void update(std::uint64_t total, const auto& describe) {
      logged = std::min(logged, total);  // A rule that is removed and comes back counts from 0.
      if (total > logged) log.warn([&] { return describe(total - std::exchange(logged, total)); });
    }
  };

  std::map<std::string, Loss> rules_;
  Loss keys_;
};

}  // namespace weir
