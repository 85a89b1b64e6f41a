#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "compiler/plan.h"
#include "expr/evaluator.h"

// The compiled network: structure only. It is immutable and shared; facts live in each shard's memories.
// A match in progress keeps its bindings in registers, and one age for each fact that it has bound.

namespace weir {

using LayoutId = std::uint32_t;
using StoreId = std::uint32_t;
using TableId = std::uint32_t;
using NodeId = std::uint32_t;
using PortId = std::uint32_t;
inline constexpr std::uint32_t kNoId = ~std::uint32_t{0};

/// The values that are taken from a fact, and the workers that they go to.
struct Layout {
  std::vector<ExprPtr> expressions;
  std::vector<Evaluator> columns;  ///< `expressions`, over the fact in hand.
  std::uint32_t key_width = 0;     ///< The first columns are a key. A fact with a null in it is dropped.
  std::uint32_t width = 0;         ///< The columns that are kept; any after them only steer the fact.
  bool spread = false;             ///< The first column is a list, and each element makes a row.
  Placement placement;
  std::uint32_t route_column = 0;  ///< Holds the key of a keyed placement.
  bool hashes_route = false;       ///< A trigger has no key, and the hash of its route serves to fetch ahead.
};

/// An aggregate that a store keeps up to date for each key.
struct Statistic {
  AggregateFunction function = AggregateFunction::count;
  double parameter = 0;
  std::uint32_t column = 0;
};

/// A right memory: the events of a window, or entities, hashed on a key.
struct StoreSpec {
  TypeId type = 0;
  std::uint32_t stage = 0;
  LayoutId layout = 0;
  TableId table = kNoId;  ///< For entities.
  Duration window = 0;    ///< For events.
  /// The part of the key that is joined on. The rest is an aggregate's `by`.
  std::uint32_t join_width = 0;
  std::uint32_t cap = 0;  ///< If not 0, nothing reads more than this many of a key's newest.
  std::vector<Statistic> statistics;
  std::vector<NodeId> successors;  ///< State nodes that follow its changes, deepest first.
  bool has_watchers = false;       ///< Whether any of those must hear of a removal: all but `match` do.
  std::vector<RuleId> rules;
};

/// Filters over one kind of fact, and what each leads to.
struct Inlet {
  std::vector<std::vector<ExprPtr>> filters;
  std::vector<std::uint32_t> targets;
};

/// The entities of one type. The primary store is hashed on their key; the others index them otherwise.
struct TableSpec {
  TypeId type = 0;
  StoreId primary = 0;
  Inlet secondary;  ///< Over the primary's columns. Its targets are stores.
  std::optional<Duration> ttl;
  std::uint32_t delete_column = kNoId;
  bool from_input = false;
};

/// Where a fact enters a stage. A step takes its ports in the order of their ids.
struct Port {
  enum class Kind : std::uint8_t {
    remember_early,  ///< Into a store whose readers take the event at the moment.
    until,
    feed,  ///< To the waits of a node.
    trigger,
    tally,  ///< Into the window of an `every`.
    remember,
    forget,  ///< A `since` event empties its key in a store.
    write,
  };

  Kind kind = Kind::trigger;
  std::uint32_t target = 0;  ///< A store, a node or a table.
  TypeId type = 0;
  std::uint32_t stage = 0;
  LayoutId layout = 0;
  std::vector<ExprPtr> filter;
  /// An event that is this late, or later, is skipped. If there is none, even one with no time is taken.
  std::optional<Duration> tolerance;
  /// Its facts are ordered among facts that rules make, so their place in the input is not age enough.
  bool among_rule_made = false;
  std::vector<RuleId> rules;

  bool admits(Duration lateness) const { return lateness <= 0 || !tolerance || lateness < *tolerance; }
};

struct Bind {
  std::uint32_t column = 0;
  std::uint32_t target = 0;  ///< A register.
};

/// The left side of a join.
struct Probe {
  std::vector<Evaluator> keys;
  std::vector<std::uint32_t> key_registers;  ///< For each key, the register that it is, or kNoId.
  bool spread = false;                       ///< The first key is a list, and each element is looked up.
  Evaluator residual;
  StoreId store = kNoId;  ///< None if it only waits.
};

/// One value of an aggregate.
struct Result {
  std::string name;
  AggregateFunction function = AggregateFunction::count;
  double parameter = 0;
  Evaluator argument;               ///< Where members are scanned. None for `count()`.
  std::uint32_t statistic = kNoId;  ///< Where the store keeps it. None for `count()`.
  std::uint32_t target = 0;
  bool deferred = false;  ///< A `collect` that only actions read, and that is built only for them.
};

/// A left memory: the matches that stand at a node, as rows of their keys and then their other registers.
struct MemorySpec {
  std::uint32_t key_width = 0;
  std::vector<std::uint32_t> saved;  ///< The registers in the columns after the key.
  std::vector<Bind> restore;
  std::vector<std::uint32_t> ages;  ///< Of a wait: the ages bound so far.
  /// `until` or `since` has keys of its own.
  bool boundary_index = false;
};

/// How one column of a fact comes from an action's `set`.
struct Filling {
  enum class From : std::uint8_t { value, lookup, stored, clock };

  From from = From::value;
  std::uint32_t value = 0;  ///< An index into the `set`.
  Field field;
  std::uint32_t column = 0;
};

struct CompiledAction {
  const Action* action = nullptr;
  std::vector<Evaluator> values;
  std::vector<Value> names;  ///< Of `values`.
  Evaluator message;
  /// For `emit`, the JSON before each value; else none.
  std::vector<std::string> prefixes;
  TableId table = kNoId;
  std::vector<Evaluator> key;  ///< Of the entity, before conversion.
  std::vector<Bind> old;
  std::vector<Filling> fillings;
};

struct Terminal {
  const Rule* rule = nullptr;
  RuleId id = 0;
  std::uint32_t ages = 0;
  std::uint32_t group = kNoId;
  bool writes = false;               ///< Whether any action does more than emit.
  std::vector<std::uint32_t> reads;  ///< The registers that its actions read.
  std::vector<NodeId> deferred;      ///< Nodes with deferred results among those.
  std::vector<CompiledAction> then;
  std::vector<CompiledAction> clear;
  std::vector<Evaluator> suppress_by;
  std::string record_start;  ///< Up to the time.
  // State rules only.
  std::vector<Evaluator> identity;
  std::vector<ExprPtr> identity_terms;
  Evaluator hold;
  std::vector<std::uint32_t> watched_ages;  ///< `each_update`: the ages of its entities.
  std::vector<std::uint32_t>
      watched_reads;  ///< `each_update`: its aggregate values, as indexes into `reads`.
};

struct Node {
  enum class Kind : std::uint8_t {
    trigger,
    every,
    match,
    exists,
    absent,
    aggregate,
    test,
    let,
    each,
    terminal
  };

  Kind kind = Kind::test;
  bool in_state_rule = false;
  /// An aggregate is read from its store's statistics, not by scanning members.
  bool incremental = false;
  /// A state rule's `match` that is joined only when the agenda gets to what it could give. Rules that drive
  /// each other through a control fact fire once and then undo the rest, which is then never built.
  bool lazy = false;
  std::int64_t rank = 0;  ///< The first place on the agenda that any of its rules has.
  NodeId id = 0;
  NodeId parent = kNoId;
  std::uint32_t stage = 0;
  std::uint32_t age = kNoId;  ///< Which of a match's ages it sets.
  std::vector<const Node*> children;

  Probe probe;  ///< The residual is also a `test` and a trigger's leftover tests.
  std::optional<Probe> since;
  std::optional<Probe> until;
  std::vector<Bind> binds;  ///< From the fact, or from the `by` values of a group.
  std::uint32_t nearest = 0;
  std::vector<std::uint32_t> bound_events;  ///< Ages of the events that a `match` may not bind again.
  std::vector<Evaluator> by;                ///< Where members are scanned.
  std::uint32_t by_width = 0;
  std::vector<Result> results;
  std::vector<Evaluator> values;  ///< Of `let` and `each`; `binds` has a register for each.

  Evaluator next;
  std::optional<Duration> within;
  std::uint32_t start = kNoId;  ///< The register of the trigger's moment, for `within`.
  /// The length of `every` or of a fixed `next`; in a state rule's `not`, how long it takes to warm up.
  Duration period = 0;
  MemorySpec memory;
  std::optional<Terminal> terminal;

  LayoutId layout = kNoId;
  const ClausePlan* clause = nullptr;  ///< Of the first rule that has it.
  std::vector<RuleId> rules;
};

/// A state rule's first node, and the workers that start it.
struct Root {
  NodeId node = 0;
  Placement placement;
};

/// How an object of one type gives its time.
struct TimeSlot {
  std::uint32_t slot = 0;
  const TimeFormat* format = nullptr;
};

/// What a network needs if it is to take over state, or to hand it on.
struct NetworkOptions {
  /// Every entity type has a table, and the first table of each keeps whole objects.
  bool keeps_entities_whole = false;
  /// Where the content of a condition's memories comes from. They are shared only with those of the same
  /// origin: a new rule must not see the events that an old one has kept.
  std::function<std::string(RuleId rule, int binding)> origin = [](RuleId, int) { return std::string(); };
};

struct Network {
  /// `rules` must outlive it.
  explicit Network(const CheckedRules& rules, const NetworkOptions& options = {});
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;

  /// Where a fact that is entering has a reference's value.
  Location locate_slot(const Reference& reference) const;
  /// Where an entity's row has it.
  Location locate_column(TableId table, const Reference& reference) const;
  bool has_time() const;
  /// Whether anything but lookups by key depends on a table's rows.
  bool is_followed(const TableSpec& table) const {
    return !table.secondary.targets.empty() || !stores[table.primary].successors.empty();
  }

  const CheckedRules& rules;
  Plan plan;
  std::vector<Layout> layouts;
  std::vector<StoreSpec> stores;
  std::vector<TableSpec> tables;
  std::vector<Port> ports;
  std::vector<Node> nodes;
  std::vector<Root> roots;
  std::uint32_t registers = 0;
  std::vector<ExprPtr> register_terms;  ///< What each register holds, if a binding names that.
  std::uint32_t ages = 0;
  std::uint32_t groups = 0;

  /// An entering fact is an array of slots: these fields, its time, then fields that only rules set.
  std::vector<Field> input_fields;
  std::map<Field, std::uint32_t> slots;
  std::uint32_t time_slot = 0;
  /// The first filters are the types, in order, and have no target. The targets of the rest are ports.
  Inlet input;
  std::vector<Inlet> inserted;  ///< By type. The targets are ports.
  std::optional<TimeSlot> time;
  std::vector<std::optional<TimeSlot>> type_times;
  std::vector<std::vector<std::uint32_t>> type_keys;  ///< The slots of each type's key.
};

}  // namespace weir
