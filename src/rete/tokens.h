#pragma once

#include <memory>
#include <vector>

#include "rete/store.h"
#include "rete/timers.h"
#include "rete/token.h"

namespace weir {

struct Partition;

/// What has just happened to a row of a store.
struct Change {
  Bucket bucket;  ///< Of the row's key, as it is now.
  bool added = false;
  bool displaced = false;  ///< It was added, and the oldest of its key went to make room.
  bool wholesale = false;  ///< Other rows of that key went with it.
};

/// The beta memories of state rules: a tree of tokens that follows every change to the stores at once.
/// Tokens may come and go several times in a step; only what is left at its end counts.
class Tokens {
 public:
  explicit Tokens(Partition& partition);
  ~Tokens();

  /// The run begins now, or with restored memories carries on.
  void start(bool from_now);
  /// The memory has one row, whose time is the end of the warm-up, or none if that is over.
  MemoryAccess access_warm_up(NodeId node);

  /// The match in hand has come to a node with a left memory.
  void add(const Node& node);
  void changed(const Store& store, Row& row, const Change& change) {
    if (!store.spec().successors.empty()) follow(store, row, change);
  }
  /// The store has lost facts. Each `not` on it is looked at again when they would have gone.
  void await_recovery(Store& store);
  void remove_all(TokenList<SourceHook>& tokens);

  /// Joins a token that was put off.
  void join_now(Token& token);
  /// Joins all that could still come to a node.
  void join_above(const Node& node);

  /// To the tokens at a node that has no proxies.
  Trail trail(NodeId node) const;

  /// Makes a token the match in hand.
  void restore(Token& token);
  /// The ages that a token has so far. Valid until the next call.
  std::span<const Age> ages(Token& token);

 private:
  struct Place;

  void follow(const Store& store, Row& row, const Change& change);
  void follow_facts(Place& place, Row& row, const Change& change);
  void follow_group(Place& place, const Row& row, const Change& change);
  /// Works out afresh what gets past the token's node.
  void refresh(Token& token);
  void refresh_all(TokenList<SiblingHook>& tokens, const Node& node);
  void put_off(Token& token);
  void run(Token& token, bool is_new);
  void remove(Token& token);
  void remove_children(Token& token);
  void warm_up(Place& place);

  Partition& partition_;
  std::vector<std::unique_ptr<Place>> places_;  ///< By node.
  TokenList<SiblingHook> roots_;
  Counter alarm_bytes_;
  Alarms<Place> warm_ups_;
  bool started_ = false;
  std::vector<Age> ages_;
};

}  // namespace weir
