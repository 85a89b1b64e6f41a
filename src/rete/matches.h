#pragma once

#include <memory>
#include <vector>

#include "rete/agenda.h"

namespace weir {

struct Partition;

/// A state rule's match, for as long as it holds. It is the extension of a row of its identity, and outlives
/// the tokens that updates replace.
struct Match {
  enum class Hold : std::uint8_t { unread, running, done, failed };

  Token* token = nullptr;  ///< Null once it has ceased, unless another comes before the step settles.
  Activation pending;
  std::unique_ptr<Activation> last_firing;  ///< Kept only for `clear` and `each_update`.
  Row* alarm = nullptr;                     ///< For the end of `for`, or of a suppression.
  Hold hold = Hold::unread;
  bool has_fired = false;
  bool is_touched = false;
};

/// Turns the coming and going of terminal tokens into firings and clears.
class Matches {
 public:
  explicit Matches(Partition& partition);
  ~Matches();

  /// The token is the match in hand.
  void hold(Token& token);
  void release(Token& token);

  /// Brings the agenda up to date with the matches that changed.
  void settle() {
    if (!touched_.empty()) settle_touched();
  }
  void take_turn(Match& match);

  /// The `missing` columns are values of the last firing. They must last until `complete_restored`.
  MemoryAccess access(NodeId node, std::span<const std::size_t> missing);
  /// Once the tokens are back: takes from the present bindings what a last firing lacks.
  void complete_restored();

 private:
  struct Identities;

  Match& find_or_add(const Node& node, const Value* identity);
  bool keeps_last_firing(const Terminal& terminal) const;
  const Value* saved_columns(Match& match);
  void restore(const Node& node, const Value* columns, std::span<const std::size_t> missing);
  void touch(Match& match);
  void settle_touched();
  void cease(Match& match);
  void begin_holding(Match& match);
  bool wants_to_fire(Match& match);
  void set_alarm(Match& match, Time time);

  Partition& partition_;
  std::vector<std::unique_ptr<Identities>> identities_;  ///< By node.
  std::vector<Match*> touched_;
  std::vector<std::pair<Match*, std::span<const std::size_t>>> incomplete_;
};

}  // namespace weir
