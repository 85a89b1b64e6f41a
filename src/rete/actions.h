#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rete/agenda.h"
#include "rete/alpha_network.h"
#include "rete/item.h"

namespace weir {

struct Partition;

/// Runs the actions of a firing.
class Actions {
 public:
  explicit Actions(Partition& partition);

  void run(const Activation& activation);

  /// The key of the entity that an action writes; null, and an error, if a part of it is.
  const Value* evaluate_key(const CompiledAction& action, Context& context) const;
  /// An action's `set`, as a map.
  static Value evaluate_set(const CompiledAction& action, Context& context);
  /// `stored` is the entity as it is, for an `update`.
  void write_entity(const CompiledAction& action, const Value& set, const Row* stored);

 private:
  void emit(const Activation& activation, const CompiledAction& action);
  void insert_event(const CompiledAction& action);
  void change_entity(const CompiledAction& action);
  /// `evaluate_set` for the firing in hand, whose cascade pays for its size.
  Value charged_set(const CompiledAction& action);
  void fill(const CompiledAction& action, const Value& set, const Row* stored, Value* columns);

  Partition& partition_;
  /// Not the partition's: a write sends other matches through those while the firing still needs its own.
  std::vector<Value> registers_;
  Context context_;
  std::vector<Value> slots_;
  std::vector<AlphaNetwork::Matcher> inlets_;  ///< By type.
  std::vector<Item> items_;
  Time printed_time_ = kNoTime;
  std::string time_text_;
};

}  // namespace weir
