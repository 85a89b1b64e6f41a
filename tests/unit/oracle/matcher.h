#pragma once

#include "world.h"

namespace weir::oracle {

/// Takes matches through conditions. A match only ever moves during the step that is its moment.
class Matcher {
 public:
  explicit Matcher(World& world) : world_(world) {}

  /// The matches of event rules that this step completes. `events` is empty in a step of timers.
  std::vector<Match> event_matches(const Facts& events, bool timers);
  /// All that a state rule matches now.
  std::vector<Match> state_matches(const Rule& rule);
  std::vector<Time> deadlines() const;

 private:
  struct Wait {
    Match match;
    Time deadline = 0;
    Facts found;
  };

  void advance(const Match& match);
  void pass(Match match, Binding binding, std::optional<std::uint64_t> age = {});
  void pass_values(Match match);
  void pass_groups(const Match& match, const Facts& members);
  void pass_trigger(const Match& match);
  void pass_facts(const Match& match);

  Facts satisfying(const Facts& facts, TypeId type, const ExprPtr& where, const Match& match);
  Facts in_scope(const Match& match);

  void begin_wait(const Match& match, const Facts& found);
  void end_wait(const Wait& wait);
  /// Each gives whether the wait goes on.
  bool resume(Wait& wait);
  bool take(Wait& wait, const Fact* event);

  World& world_;
  Facts arrived_;
  std::vector<Wait> waits_;
  std::vector<Match> complete_;
};

}  // namespace weir::oracle
