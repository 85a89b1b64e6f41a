#include "rete/tokens.h"

#include "compiler/registers.h"
#include "rete/partition.h"

namespace weir {

namespace {

bool is_above(const Node& upper, const Node& node, const Network& network) {
  NodeId id = node.parent;
  while (id != kNoId && id != upper.id) id = network.nodes[id].parent;
  return id != kNoId;
}

}  // namespace

struct Tokens::Place {
  Place(Partition& partition, const Node& at)
      : node(at),
        memory(at, sizeof(Token), 0, partition.node_counters[at.id].bytes),
        group_rows(sizeof(Token*), group_width(), partition.node_counters[at.id].bytes),
        groups(group_width(), partition.node_counters[at.id].bytes),
        is_cold(at.period > 0) {}

  std::uint32_t group_width() const {
    return static_cast<std::uint32_t>(node.probe.keys.size()) + node.by_width;
  }

  const Node& node;
  LeftMemory memory;
  /// The tokens that got past this node with a group of its store, by that group's key.
  RowPool group_rows;
  Index groups;
  boost::intrusive::list<PutOff, boost::intrusive::base_hook<TokenHook<AtOneNode>>,
                         boost::intrusive::constant_time_size<false>>
      put_off;
  bool awaits_recovery = false;
  Row* warm_up = nullptr;
  bool is_cold;  ///< A `not` whose window reaches back before the run began.
};

Tokens::Tokens(Partition& partition)
    : partition_(partition),
      places_(make_node_states<Place>(
          partition, [](const Node& node) { return node.in_state_rule && has_left_memory(node); })),
      warm_ups_(partition.timers, Timeline::Phase::resume, alarm_bytes_,
                [this](Place& place) { warm_up(place); }),
      ages_(partition.network.ages) {}

Tokens::~Tokens() {
  while (!roots_.empty()) remove(roots_.front());
}

MemoryAccess Tokens::access_warm_up(NodeId node) {
  Place& place = *places_[node];
  return {.list =
              [&place](std::vector<Row*>& rows) {
                if (place.warm_up != nullptr) rows.push_back(place.warm_up);
              },
          .prepare = [&place] { place.is_cold = false; },
          .restore =
              [this, &place](const Value*, Time end, Age) {
                place.is_cold = true;
                place.warm_up = warm_ups_.set(place, end);
              }};
}

void Tokens::start(bool from_now) {
  Partition& p = partition_;
  for (const auto& place : places_) {
    if (!place || !place->is_cold || (place->warm_up != nullptr && !from_now)) continue;
    warm_ups_.cancel(place->warm_up);
    place->warm_up = warm_ups_.set(*place, after(p.context.now, place->node.period));
  }
  if (std::exchange(started_, true)) return;
  for (const Root& root : p.network.roots) {
    const Seat seat = p.options.seat;
    const bool is_here =
        root.placement.kind != Placement::Kind::one || root.placement.home % seat.workers == seat.worker;
    if (!is_here || !p.holds(p.network.nodes[root.node])) continue;
    p.walker.origin = {};
    p.walker.enter(p.network.nodes[root.node]);
  }
}

void Tokens::warm_up(Place& place) {
  place.is_cold = false;
  place.awaits_recovery = false;
  place.warm_up = nullptr;
  refresh_all(roots_, place.node);
  await_recovery(*partition_.stores[place.node.probe.store]);
}

void Tokens::await_recovery(Store& store) {
  if (store.losses().latest() <= partition_.context.now) return;
  for (const NodeId id : store.spec().successors) {
    Place& place = *places_[id];
    if (place.node.kind != Node::Kind::absent || std::exchange(place.awaits_recovery, true)) continue;
    warm_ups_.set(place, store.losses().latest());
  }
}

void Tokens::refresh_all(TokenList<SiblingHook>& tokens, const Node& node) {
  for (Token& token : tokens) {
    if (token.node == &node) {
      refresh(token);
    } else if (is_above(*token.node, node, partition_.network)) {
      refresh_all(token.children, node);
    }
  }
}

void Tokens::add(const Node& node) {
  Partition& p = partition_;
  const Origin origin = p.walker.origin;
  LeftMemory& memory = places_[node.id]->memory;
  Row& row = memory.make(p.context, {}, 0, origin.age);
  Token& token = *new (&row.extension<Token>()) Token{.node = &node, .parent = origin.parent};
  memory.link(row, p.context);
  (origin.parent == nullptr ? roots_ : origin.parent->children).push_back(token);
  if (origin.entity != nullptr) origin.entity->extension<EntityLinks>().tokens.push_back(token);
  if (origin.group != nullptr) {
    Place& above = *places_[origin.parent->node->id];
    token.group = above.group_rows.make(origin.group, 0, {}, &token);
    above.groups.insert(*token.group);
  }

  if (node.lazy) {
    put_off(token);
  } else if (!node.terminal) {
    run(token, true);
    p.walker.origin = origin;
  } else if (node.terminal->rule->is_definition()) {
    p.derivations.support(token);
  } else {
    p.matches.hold(token);
  }
}

void Tokens::put_off(Token& token) {
  token.put_off = new PutOff;
  token.put_off->Activation::node = token.node;
  token.put_off->token = &token;
  token.put_off->ages.assign(ages(token));
  places_[token.node->id]->put_off.push_back(*token.put_off);
  partition_.agenda.add(*token.put_off);
}

void Tokens::join_now(Token& token) {
  delete std::exchange(token.put_off, nullptr);
  refresh(token);
  partition_.note_errors(token.node->rules);
}

void Tokens::join_above(const Node& node) {
  if (node.parent != kNoId) join_above(partition_.network.nodes[node.parent]);
  while (node.lazy && !places_[node.id]->put_off.empty()) join_now(*places_[node.id]->put_off.front().token);
}

void Tokens::run(Token& token, bool is_new) {
  Walker& walker = partition_.walker;
  const Node& node = *token.node;
  walker.origin = {.parent = &token};
  if (node.kind == Node::Kind::match) {
    walker.join(node);
  } else if (node.kind == Node::Kind::aggregate) {
    remove_children(token);
    walker.aggregate(node);
  } else {
    const bool found = places_[node.id]->is_cold || walker.finds_any(node);
    if (std::exchange(token.found, found) == found && !is_new) return;
    if (found == (node.kind == Node::Kind::exists)) {
      walker.pass(node);
    } else {
      remove_children(token);
    }
  }
}

void Tokens::refresh(Token& token) {
  restore(token);
  run(token, false);
}

void Tokens::follow(const Store& store, Row& row, const Change& change) {
  Partition& p = partition_;
  for (const NodeId id : store.spec().successors) {
    Place& place = *places_[id];
    const Node& node = place.node;
    if (p.stores[node.probe.store].get() == &store) {
      if (node.incremental && node.by_width > 0) {
        follow_group(place, row, change);
      } else {
        follow_facts(place, row, change);
      }
    }
    if (node.since && p.stores[node.since->store].get() == &store) {
      place.memory.for_each(LeftMemory::Side::boundary, row.values(),
                            [&](Row& left) { refresh(left.extension<Token>()); });
    }
    p.note_errors(node.rules);
  }
}

void Tokens::follow_facts(Place& place, Row& row, const Change& change) {
  Partition& p = partition_;
  const Node& node = place.node;
  const bool is_match = node.kind == Node::Kind::match;
  const bool asks_existence = !is_match && node.kind != Node::Kind::aggregate;
  if (is_match && !change.added) return;
  const bool is_first_or_last = !change.displaced && change.bucket.size == (change.added ? 1U : 0U);
  if (asks_existence && !node.probe.residual && !node.since && !is_first_or_last) return;

  place.memory.for_each(LeftMemory::Side::facts, row.values(), [&](Row& left) {
    Token& token = left.extension<Token>();
    if (token.put_off != nullptr || (asks_existence && token.found == change.added)) return;
    restore(token);
    p.context.fact = row.values();
    if (!change.wholesale && !node.probe.residual.holds(p.context)) return;
    if (!is_match) return run(token, false);
    p.walker.origin = {.parent = &token};
    p.walker.pass_with(node, row);
  });
}

void Tokens::follow_group(Place& place, const Row& row, const Change& change) {
  if (const Bucket* const earlier = place.groups.find(row.values())) {
    earlier->oldest_first([&](Row& entry) { return remove(*entry.extension<Token*>()), true; });
  }
  if (change.bucket.size == 0) return;
  place.memory.for_each(LeftMemory::Side::facts, row.values(), [&](Row& left) {
    restore(left.extension<Token>());
    partition_.walker.origin = {.parent = &left.extension<Token>()};
    partition_.walker.pass_with_bucket(place.node, &change.bucket);
  });
}

void Tokens::remove_all(TokenList<SourceHook>& tokens) {
  while (!tokens.empty()) remove(tokens.front());
}

void Tokens::remove_children(Token& token) {
  while (!token.children.empty()) remove(token.children.front());
}

void Tokens::remove(Token& token) {
  remove_children(token);
  delete token.put_off;
  if (token.match != nullptr) partition_.matches.release(token);
  if (token.supports != nullptr) partition_.derivations.withdraw(token);
  if (token.group != nullptr) {
    Place& above = *places_[token.parent->node->id];
    above.groups.erase(*token.group);
    above.group_rows.destroy(*token.group);
  }
  LeftMemory& memory = places_[token.node->id]->memory;
  memory.unlink(Row::of(token));
  memory.rows().destroy<Token>(Row::of(token));
}

Trail Tokens::trail(NodeId node) const {
  Trail trail = places_[node]->memory.trail(LeftMemory::Side::facts);
  trail.follow = [](Row& row, bool is_last, const Value*) {
    Token& token = row.extension<Token>();
    if (!is_last) {
      using Links = boost::intrusive::list_node_traits<void*>;
      prefetch(Links::get_next(token.SiblingHook::this_ptr()));
      prefetch(Links::get_previous(token.SiblingHook::this_ptr()));
    }
    if (token.children.empty()) return;
    const Token& child = token.children.front();
    if (!is_last) return prefetch_token(child);
    if (child.match != nullptr) prefetch_bytes(child.match, sizeof(Match));
  };
  return trail;
}

void Tokens::restore(Token& token) {
  places_[token.node->id]->memory.restore(Row::of(token), partition_.registers.data());
}

std::span<const Age> Tokens::ages(Token& token) {
  std::size_t count = 0;
  for (Token* child = &token; child->parent != nullptr; child = child->parent) {
    if (child->parent->node->age == kNoId) continue;
    ages_[child->parent->node->age] = Row::of(*child).age;
    ++count;
  }
  return {ages_.data(), count};
}

}  // namespace weir
