#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <ranges>
#include <string>
#include <vector>

#include "core/field.h"
#include "core/time_text.h"
#include "expr/expr.h"
#include "rules/kinds.h"
#include "rules/yaml.h"

// A rule set as it was written: well-formed, but with no name resolved. Any source of rules can make these.
// Where a value was wrong, that has been reported and a harmless one stands in, so that checking can go on.

namespace weir {

template <class T>
struct Located {
  T value{};
  SourcePosition position;
};
using WrittenName = Located<std::string>;

/// The names of some definitions, as a view.
template <class Definition>
auto names_of(const std::vector<Definition>& definitions) {
  return definitions | std::views::transform(&Definition::name) | std::views::transform(&WrittenName::value);
}

struct ExprDefinition {
  ExprPtr parsed;   ///< Null if it is wrong, or if `source` is a list or a map.
  YamlNode source;  ///< What the offsets in `parsed` point into.
  /// Of a YAML list or map of expressions: one for each item or entry of `source`.
  std::vector<ExprDefinition> parts;
};

struct NamedDefinition {
  WrittenName name;
  ExprDefinition expr;
};

struct TimeDefinition {
  std::string path;
  TimeFormat format;
  std::string spelling;  ///< The same for two that read the same.
};

struct TypeDefinition {
  WrittenName name;
  std::optional<ExprDefinition> where;
  std::optional<TimeDefinition> time;
  std::optional<std::vector<WrittenName>> key;
  std::optional<ExprDefinition> remove;
  std::optional<Duration> ttl;
  std::map<std::string, FieldType> fields;
  bool is_sigma = false;      ///< It was added for Sigma rules.
  bool borrows_time = false;  ///< It is not Sigma's, and has no `time` but a Sigma mapping's.
  bool damaged = false;       ///< Part of it was not understood, so what seems to be missing may not be.
};

struct BoundaryDefinition {
  WrittenName type;
  std::optional<ExprDefinition> where;
};

/// The position of a scope is that of its key.
struct ConditionDefinition {
  using Kind = ConditionKind;

  Kind kind = Kind::match;
  SourcePosition position;
  std::optional<WrittenName> as;
  WrittenName type;
  std::optional<ExprDefinition> where;  ///< Also the expression of a `test` or an `each`.
  std::optional<Located<Duration>> last;
  std::optional<Located<BoundaryDefinition>> since;
  std::optional<Located<ExprDefinition>> next;
  std::optional<Located<BoundaryDefinition>> until;
  std::optional<Located<std::uint32_t>> nearest;
  std::optional<Located<Duration>> every;
  std::optional<Located<bool>> current;
  std::vector<NamedDefinition> by;  ///< In the list form, names are empty.
  std::vector<NamedDefinition> compute;
  std::vector<NamedDefinition> values;  ///< Of a `let`.

  bool reads_facts() const { return weir::reads_facts(kind); }
};

struct ActionDefinition {
  using Kind = ActionKind;

  Kind kind = Kind::emit;
  SourcePosition position;
  WrittenName target;  ///< A type, or the binding of an `update` or a `delete`.
  std::vector<NamedDefinition> values;
  std::optional<ExprDefinition> message;
  std::vector<std::string> to;
  bool damaged = false;
};

struct SuppressionDefinition {
  std::vector<ExprDefinition> by;
  Duration duration = 0;
};

/// The position of an option is that of its key.
struct RuleDefinition {
  static constexpr std::size_t kMaxConditions = 64;

  WrittenName name;
  std::string title;  ///< If not empty, what its records say in place of `name`. It may repeat.
  std::int64_t salience = 0;
  std::string labels;  ///< A JSON object, or empty.
  std::vector<ConditionDefinition> conditions;
  std::optional<std::vector<ActionDefinition>> then;
  std::optional<Located<std::vector<ActionDefinition>>> clear;
  std::optional<Located<Duration>> within;
  std::optional<WrittenName> group;
  std::optional<Located<bool>> each_update;
  std::optional<Located<ExprDefinition>> hold;
  std::optional<Located<SuppressionDefinition>> suppress;
  bool damaged = false;  ///< A condition was not understood, so the rule's kind and bindings are in doubt.
};

struct RuleSetDefinition {
  std::vector<YamlFile> files;  ///< What all the positions point into.
  std::optional<Located<TimeDefinition>> time;
  std::vector<NamedDefinition> vars;  ///< Each is a constant.
  std::vector<TypeDefinition> types;
  std::vector<RuleDefinition> rules;
  std::vector<YamlNode> sigma_settings;   ///< The value of each `sigma` key.
  std::vector<YamlNode> sigma_documents;  ///< As they are; `add_sigma_rules` reads them.
  bool damaged = false;  ///< Part of a file was not understood, so types and vars may be missing.
};

}  // namespace weir
