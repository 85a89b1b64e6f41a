#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "compiler/check_context.h"

namespace weir {
namespace {

struct DerivedType {
  const RuleDefinition* first_rule = nullptr;
  /// The derived types that it reads and that have no stratum yet, each with a place where it does.
  std::map<TypeId, SourcePosition> inputs;
  std::vector<TypeId> readers;
};
using DerivedTypes = std::map<TypeId, DerivedType>;

/// Calls `visit(rule index, written action, checked action)` for each action that writes a known type.
template <class Visit>
void for_each_known_write(const CheckContext& context, const Visit& visit) {
  for (std::size_t i = 0; i < context.checked.rules.size(); ++i) {
    const auto visit_all = [&](const std::vector<ActionDefinition>& written,
                               const std::vector<Action>& checked) {
      for (const auto& [definition, action] : std::views::zip(written, checked)) {
        if (action.kind != Action::Kind::emit && action.type != kUnknownType) visit(i, definition, action);
      }
    };
    const RuleDefinition& written = context.written.rules[i];
    if (written.then) visit_all(*written.then, context.checked.rules[i].then);
    if (written.clear) visit_all(written.clear->value, context.checked.rules[i].clear);
  }
}

DerivedTypes find_derived_types(const CheckContext& context) {
  DerivedTypes derived;
  for_each_known_write(context, [&](std::size_t rule, const ActionDefinition&, const Action& action) {
    if (action.kind == Action::Kind::derive && context.checked.types[action.type].is_entity) {
      derived.emplace(action.type, DerivedType{&context.written.rules[rule]});
    }
  });
  for_each_known_write(context, [&](std::size_t rule, const ActionDefinition&, const Action& action) {
    if (action.kind != Action::Kind::derive || !derived.contains(action.type)) return;
    const std::vector<Condition>& conditions = context.checked.rules[rule].conditions;
    for (std::size_t i = 0; i < conditions.size(); ++i) {
      const TypeId input = conditions[i].type;
      if (!conditions[i].reads_facts() || !derived.contains(input)) continue;
      const SourcePosition position = context.written.rules[rule].conditions[i].type.position;
      if (derived[action.type].inputs.emplace(input, position).second)
        derived[input].readers.push_back(action.type);
    }
  });
  return derived;
}

void refuse_other_writers(const DerivedTypes& derived, CheckContext& context) {
  const auto refuse = [&](TypeId type, const SourcePosition& position, std::string_view consequence) {
    context.diagnostics.error(position, fmt::format("rule `{}` derives `{}`, so {}; use a separate type",
                                                    derived.at(type).first_rule->name.value,
                                                    context.checked.types[type].name, consequence));
  };
  for (const auto& entry : derived) {
    const TypeDefinition& type = context.written.types[entry.first];
    if (type.where) refuse(entry.first, type.where->source.position, "it cannot have `where`");
    if (type.remove) refuse(entry.first, type.remove->source.position, "it cannot have `delete`");
    if (type.ttl) refuse(entry.first, type.name.position, "it cannot have `ttl`");
  }
  for_each_known_write(context, [&](std::size_t, const ActionDefinition& written, const Action& action) {
    if (action.kind != Action::Kind::derive && derived.contains(action.type)) {
      refuse(action.type, written.position, "only `derive` can write it");
    }
  });
}

/// Gives strata in the order of the types, as far as their inputs allow, and leaves those that it cannot
/// place.
void assign_strata(DerivedTypes& derived, CheckedRules& checked) {
  std::set<TypeId> ready;
  for (const auto& [type, entry] : derived) {
    if (entry.inputs.empty()) ready.insert(type);
  }
  for (int stratum = 0; !ready.empty(); ++stratum) {
    const TypeId type = ready.extract(ready.begin()).value();
    checked.types[type].stratum = stratum;
    for (const TypeId reader : derived[type].readers) {
      derived[reader].inputs.erase(type);
      if (derived[reader].inputs.empty()) ready.insert(reader);
    }
    derived.erase(type);
  }
}

/// Each type that is left has an input that is left, so following inputs ends in a cycle.
void report_cycles(const DerivedTypes& left, CheckContext& context) {
  std::set<TypeId> visited;
  for (const auto& start : left) {
    std::vector<TypeId> path;
    TypeId type = start.first;
    for (; visited.insert(type).second; type = left.at(type).inputs.begin()->first) path.push_back(type);
    const auto cycle = std::ranges::find(path, type);
    if (cycle == path.end()) continue;
    std::string names;
    for (auto step = cycle; step != path.end(); ++step) names += context.checked.types[*step].name + " <- ";
    context.diagnostics.error(
        left.at(type).inputs.begin()->second,
        fmt::format("a derived type cannot depend on itself ({}{}); for recursion, use `insert`", names,
                    context.checked.types[type].name));
  }
}

}  // namespace

void check_derived_types(CheckContext& context) {
  DerivedTypes derived = find_derived_types(context);
  refuse_other_writers(derived, context);
  assign_strata(derived, context.checked);
  report_cycles(derived, context);
}

}  // namespace weir
