#pragma once

#include <string>
#include <vector>

#include "dice.h"
#include "weir/engine.h"

namespace weir::oracle {

/// Keeps records as lines, and with them what should not happen.
class Collector : public Output {
 public:
  void records(Records records) override;
  void reject(const Reject& reject) override;
  void runaway(const std::vector<std::string>& rules) override;
  void reloaded(const Reload& reload) override;

  std::vector<std::string> lines;
};

/// Sends the text as a stream, while at random points the engine saves, crashes and recovers at another
/// worker count, or reloads the same rules. With `adds_rules`, reloads also bring and take away rules that
/// share memories with those and change their plan; their records are left out.
std::vector<std::string> run_interrupted(const Rules& rules, const std::string& text, Duration advance,
                                         Duration reorder, bool adds_rules, Dice& dice);

}  // namespace weir::oracle
