#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/field.h"
#include "core/time_text.h"
#include "expr/expr.h"
#include "rules/kinds.h"
#include "weir/diagnostic.h"

// A rule set that is known to be valid, with every name resolved. Optional expressions are null if absent.

namespace weir {

using TypeId = std::uint32_t;
using RuleId = std::uint32_t;

struct NamedExpr {
  std::string name;
  ExprPtr expr;
};

struct TimeField {
  std::string path;
  TimeFormat format;
};

struct Type {
  std::string name;
  ExprPtr where;
  std::optional<TimeField> time;  ///< Its own, or else the top-level one.
  bool is_entity = false;
  std::vector<Field> key;
  ExprPtr remove;  ///< `delete`.
  std::optional<Duration> ttl;
  std::map<std::string, FieldType> fields;
  /// Set if rules derive it: unique, from 0, and above that of every derived type that it depends on.
  std::optional<int> stratum;
  bool is_sigma = false;      ///< It was added for Sigma rules.
  bool borrows_time = false;  ///< Its `time` is only a Sigma mapping's, which its objects need not have.

  /// With the type that `fields` declares for this very path, if any.
  Field field_at(const std::string& path) const {
    const auto declared = fields.find(path);
    return {path, declared == fields.end() ? FieldType::any : declared->second};
  }
};

enum class AggregateFunction : std::uint8_t {
  count,
  sum,
  avg,
  min,
  max,
  stddev,
  distinct,
  oldest,
  newest,
  collect,
  percentile,
};

struct Aggregate {
  std::string name;
  AggregateFunction function = AggregateFunction::count;
  ExprPtr argument;      ///< Null for `count()`.
  double parameter = 0;  ///< The p of `percentile`; the n of `collect`, or 0 for all.
};

/// `since` or `until`. In `where`, kThis is the bounding event.
struct Boundary {
  TypeId type = 0;
  ExprPtr where;
};

/// Its own expressions call the fact in hand kThis; later ones refer to it by its index in the rule.
/// A whole aggregate result is an Op::map of its outputs.
struct Condition {
  using Kind = ConditionKind;

  Kind kind = Kind::match;
  std::string as;  ///< May be empty.
  TypeId type = 0;
  ExprPtr where;  ///< Also the expression of a `test`.
  std::optional<Duration> last;
  std::optional<Boundary> since;
  ExprPtr next;
  std::optional<Boundary> until;
  std::uint32_t nearest = 0;  ///< 0 for all.
  std::optional<Duration> every;
  bool current = true;
  std::vector<NamedExpr> by;
  std::vector<Aggregate> compute;
  /// The names of a `let`, each of which sees the outputs before it; or the one list of an `each`, whose
  /// name is that of the output that holds the element.
  std::vector<NamedExpr> values;
  std::string position;  ///< file:line

  bool reads_facts() const { return weir::reads_facts(kind); }
};

struct Action {
  using Kind = ActionKind;

  Kind kind = Kind::emit;
  std::vector<NamedExpr> values;  ///< The data of an `emit`, or `set`.
  ExprPtr message;                ///< Gives text.
  std::vector<std::string> to;
  TypeId type = 0;  ///< What it writes, for all but `emit`.
  int binding = 0;  ///< The `match` condition that `update` or `delete` names.
};

struct Suppression {
  std::vector<ExprPtr> by;
  Duration duration = 0;
};

struct Rule {
  std::string name;
  std::string title;     ///< If not empty, what its records say in place of `name`.
  std::string position;  ///< file:line
  std::int64_t salience = 0;
  std::string labels;  ///< A JSON object on one line, or empty.
  std::vector<Condition> conditions;
  /// The conditions as one tree that has the names of vars, not their values. It is only for comparing.
  ExprPtr as_written;
  /// The first `match` on an event type, or 0 with `every`. None in a state rule.
  std::optional<int> trigger;
  std::vector<Action> then;  ///< Without `then`, one `emit` of the bindings.
  std::vector<Action> clear;
  std::optional<Duration> within;
  std::string group;  ///< Only on rules with an event trigger that do not wait.
  bool each_update = false;
  ExprPtr hold;  ///< `for`.
  std::optional<Suppression> suppress;

  /// A definition is a state rule with only `derive` actions, and no `clear`, `for`, `fire` or `suppress`.
  bool is_definition() const { return !then.empty() && then.front().kind == Action::Kind::derive; }
};

struct CheckedRules {
  std::optional<TimeField> time;
  std::vector<Type> types;
  std::vector<Rule> rules;
  std::vector<Diagnostic> warnings;
  std::string source;  ///< See Rules::source.
};

inline std::optional<TypeId> type_named(const CheckedRules& rules, std::string_view name) {
  const auto type = std::ranges::find(rules.types, name, &Type::name);
  if (type == rules.types.end()) return std::nullopt;
  return static_cast<TypeId>(type - rules.types.begin());
}

/// The entity type of this name, if a table can fill it.
inline std::optional<TypeId> find_table(const CheckedRules& rules, std::string_view name) {
  const std::optional<TypeId> type = type_named(rules, name);
  return type && rules.types[*type].is_entity && rules.types[*type].where ? type : std::nullopt;
}

}  // namespace weir
