#pragma once

#include <boost/intrusive/set.hpp>

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "rete/timers.h"
#include "rete/token.h"

namespace weir {

struct Partition;

/// A complete match, waiting for its turn; or a PutOff.
struct Activation
    : boost::intrusive::set_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
  const Node* node = nullptr;
  bool clears = false;
  std::uint32_t cascade = kNoId;
  /// A state rule's match owns its activation, and gives it values at its turn. The agenda owns the others.
  Match* match = nullptr;
  std::uint64_t identity = 0;  ///< See Record::match.
  Ages ages;
  /// Orders clears of equal ages, which a `by` that reads an earlier aggregate can give: the first fired
  /// first.
  std::uint64_t serial = 0;
  absl::InlinedVector<OwnedValue, 4> values;  ///< As Terminal::reads.

  /// Puts its values back in the registers that they came from.
  void load(std::span<Value> registers) const {
    const std::vector<std::uint32_t>& reads = node->terminal->reads;
    for (std::size_t i = 0; i < reads.size(); ++i) registers[reads[i]] = *values[i];
  }

  AgendaKey key() const { return {node->rank * 2 + (clears ? 0 : 1), node->in_state_rule, ages.view()}; }
  bool operator<(const Activation& other) const {
    const std::strong_ordering order = compare(key(), other.key());
    return order != 0 ? order < 0 : serial < other.serial;
  }
};

/// A token at a lazy node that has not been joined yet. It stands on the agenda for all that it may become.
struct PutOff : Activation, TokenHook<struct AtOneNode> {
  Token* token = nullptr;
};

/// Decides which match fires next, and whether `group`, `suppress` and the runaway guard let it.
class Agenda {
 public:
  explicit Agenda(Partition& partition);
  ~Agenda();

  /// The match in hand is complete in an event rule.
  void activate(const Node& node);
  void add(Activation& activation);
  /// The activation of the match in hand, with its values. It is not yet on the agenda.
  std::unique_ptr<Activation> capture(const Node& node, std::span<const Age> ages);
  /// When the suppression of the match in hand ends, if there is one.
  std::optional<Time> suppressed_until(const Node& node);

  MemoryAccess access_suppressions(NodeId node);
  void take_over_suppressions(NodeId node, Agenda& from, NodeId from_node) {
    suppressions_[node]->swap(*from.suppressions_[from_node]);
  }
  /// Later activations get greater serials than this.
  void note_serial(std::uint64_t serial) { captured_ = std::max(captured_, serial); }

  /// Something has changed that `run` must look at.
  void wake() { has_work_ = true; }
  void pause_state_rules(bool is_paused) {
    if (std::exchange(is_paused_, is_paused) != is_paused) wake();
  }
  bool has_work() const { return has_work_; }
  /// Steps 4 and 5 of the procedure, until nothing is left to fire.
  void run();
  /// Runs an activation's actions.
  void fire(const Activation& activation);

  /// The cascade that what happens now belongs to, or kNoId.
  std::uint32_t cascade() const { return cascade_; }
  /// False if that cascade ran away.
  bool continue_cascade(std::uint32_t cascade);
  /// Whether the activation's cascade lets it fire. It is counted if so.
  bool admit(const Activation& activation);
  /// The firing in hand writes a value of this size. A cycle that grows one would run out of memory or time
  /// long before it ran out of firings, so a large value counts as more of them.
  void charge(std::size_t bytes) { cascades_[cascade_].firings += bytes / kBytesPerFiring; }
  /// Nothing is pending any more.
  void end_cascades() {
    cascade_ = kNoId;
    if (!cascades_.empty()) cascades_.clear();
  }

 private:
  static constexpr std::size_t kBytesPerFiring = 1024;

  struct Cascade {
    std::uint64_t firings = 0;
    std::vector<RuleId> rules;  ///< Sorted.
    bool ran_away = false;
  };

  void take_turn(const Activation& activation);
  void note_in_cascade(const Activation& activation);

  Partition& partition_;
  boost::intrusive::multiset<Activation, boost::intrusive::constant_time_size<false>> entries_;
  bool has_work_ = false;
  bool is_paused_ = false;
  std::uint64_t captured_ = 0;
  std::vector<std::uint64_t> group_steps_;  ///< The step in which each group last had its turn.
  std::vector<std::unique_ptr<ExpiringKeys>> suppressions_;  ///< By node.
  std::vector<Cascade> cascades_;
  std::uint32_t cascade_ = kNoId;
};

}  // namespace weir
