#pragma once

#include <memory>
#include <vector>

#include "rete/gathering.h"
#include "rete/store.h"
#include "rete/token.h"

namespace weir {

struct Partition;

/// What let the match in hand past the last left memory of a state rule. Its next token hangs on these.
struct Origin {
  Token* parent = nullptr;
  Row* entity = nullptr;
  const Value* group = nullptr;  ///< The key of a group in a store.
  Age age;
};

/// Takes the match in hand down the beta network, depth first, until it fails, waits or is complete.
class Walker {
 public:
  explicit Walker(Partition& partition);

  void trigger(const Node& node, const Value* columns, Age age);
  /// The match has passed `node`.
  void pass(const Node& node);
  void enter(const Node& node);

  /// The match passes `node` with this fact, or with a group that has these `by` values.
  void pass_with(const Node& node, const Value* values, Age age);
  /// The same for a row of the node's store.
  void pass_with(const Node& node, Row& row);

  // The right side of a node, for the match in hand.
  /// Passes with each fact in scope, and gives their number.
  std::uint32_t join(const Node& node);
  bool finds_any(const Node& node);
  /// Passes with the aggregate, or with each group.
  void aggregate(const Node& node);
  /// Passes with one bucket of an incremental aggregate, which is null if it is empty.
  void pass_with_bucket(const Node& node, const Bucket* bucket);
  /// Adds the facts in scope.
  void gather(const Node& node, Gathering& gathering);
  /// Builds the results that were put off until a firing.
  void complete(const Terminal& terminal);

  Origin origin;

 private:
  template <class Visit>
  void for_each_member(const Node& node, Visit visit);
  std::uint64_t boundary_age(const Probe& since);
  void add_oldest_first(const std::vector<const Row*>& newest_first, Gathering& gathering);
  void scan_groups(const Node& node);
  void each(const Node& node);

  Partition& partition_;
  std::vector<std::unique_ptr<Gathering>> gatherings_;  ///< For the nodes that scan.
  std::vector<const Row*> members_;
};

}  // namespace weir
