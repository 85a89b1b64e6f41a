#include "compiler/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "compiler/check_names.h"
#include "rules/loader.h"
#include "sigma/sigma.h"

namespace weir {
namespace {

template <class Definition>
void refuse_repeated_names(const std::vector<Definition>& definitions, std::string_view noun,
                           Diagnostics& diagnostics) {
  absl::flat_hash_map<std::string_view, SourcePosition> seen;
  for (const Definition& definition : definitions) {
    const auto& [name, position] = definition.name;
    if (const auto [first, is_new] = seen.emplace(name, position); !is_new && !name.empty()) {
      diagnostics.error(position, fmt::format("there is a {} named `{}` already, at {}; rename or remove one",
                                              noun, name, to_string(first->second)));
    }
  }
}

std::optional<TimeField> time_field(const TimeDefinition& time) { return TimeField{time.path, time.format}; }

std::vector<Field> check_key(const std::vector<WrittenName>& written, TypeId type, CheckContext& context) {
  std::vector<Field> key;
  absl::flat_hash_set<std::string_view> seen;
  for (const auto& [path, position] : written) {
    try {
      if (!path.empty() && !seen.insert(path).second)
        throw ExprError(0, fmt::format("`{}` is in the key twice", path));
      key.push_back(context.field_of(type, path, 0));
      context.note_field(type, path);
    } catch (const ExprError& error) {
      context.diagnostics.error(position, error.what());
    }
  }
  return key;
}

void check_type(const TypeDefinition& written, CheckContext& context) {
  const auto id = static_cast<TypeId>(context.checked.types.size());
  context.type_ids.emplace(written.name.value, id);
  context.known_fields.emplace_back();
  for (const std::string& path : std::views::keys(written.fields)) context.note_field(id, path);
  Names names(context, nullptr);
  const Place place{.fact = id, .no_clock = "a type; move the test to an event rule"};
  context.checked.types.push_back(
      {.name = written.name.value,
       .where = names.resolve_condition(written.where, place),
       .time = written.time ? time_field(*written.time) : context.checked.time,
       .is_entity = written.key.has_value(),
       .key = written.key ? check_key(*written.key, id, context) : std::vector<Field>(),
       .remove = names.resolve_condition(written.remove, place),
       .ttl = written.ttl,
       .fields = written.fields,
       .is_sigma = written.is_sigma,
       .borrows_time = written.borrows_time});
}

CheckedRules check_source(RuleSource source, Diagnostics& diagnostics) {
  RuleSetDefinition written = load_rule_set(source, diagnostics);
  add_sigma_rules(written, source, diagnostics);
  refuse_repeated_names(written.vars, "var", diagnostics);
  refuse_repeated_names(written.types, "type", diagnostics);
  refuse_repeated_names(written.rules, "rule", diagnostics);
  CheckContext context{written, diagnostics};
  if (written.time) context.checked.time = time_field(written.time->value);
  for (const auto& [name, value] : written.vars) context.vars.emplace(name.value, value.parsed);
  for (const TypeDefinition& type : written.types) check_type(type, context);
  for (const RuleDefinition& rule : written.rules) check_rule(rule, context);
  check_derived_types(context);
  diagnostics.throw_if_errors();
  for (Type& type : context.checked.types) {
    const bool is_table = type.is_entity && !type.stratum && std::ranges::contains(source.tables, type.name);
    if (is_table && !type.where) type.where = make_constant(Value::of_bool(false));
  }
  warn_about_suspect_rules(context);
  context.checked.warnings = diagnostics.take_warnings();
  context.checked.source = source.packed();
  return std::move(context.checked);
}

bool reads_time(const ExprPtr& expr) {
  const auto is_fact_time = [](const Expr& part) {
    return part.op == Op::reference && part.reference.part == Reference::Part::time;
  };
  return expr && (reads_clock(*expr) || find_in_expr(*expr, is_fact_time) != nullptr);
}

bool any_reads_time(const std::vector<NamedExpr>& named) {
  return std::ranges::any_of(named, reads_time, &NamedExpr::expr);
}

bool needs_clock(const Rule& rule) {
  const auto condition_does = [](const Condition& condition) {
    return condition.last || condition.next || condition.every || reads_time(condition.where) ||
           any_reads_time(condition.by) || any_reads_time(condition.values) ||
           std::ranges::any_of(condition.compute, reads_time, &Aggregate::argument);
  };
  const auto action_does = [](const Action& action) {
    return any_reads_time(action.values) || reads_time(action.message);
  };
  return rule.hold || rule.suppress || std::ranges::any_of(rule.conditions, condition_does) ||
         std::ranges::any_of(rule.then, action_does) || std::ranges::any_of(rule.clear, action_does);
}

}  // namespace

CheckedRules check_rule_files(const std::vector<std::filesystem::path>& paths,
                              const std::vector<std::string>& tables, const std::string& sigma_mapping) {
  Diagnostics diagnostics;
  RuleSource source;
  source.tables = tables;
  if (!sigma_mapping.empty()) source.settings[kSigmaMappingSetting] = sigma_mapping;
  for (const auto& path : list_rule_files(paths, diagnostics)) source.rule_files.push_back(path.string());
  return check_source(std::move(source), diagnostics);
}

CheckedRules check_rule_text(std::string text, const std::string& name) {
  Diagnostics diagnostics;
  RuleSource source;
  source.add_text(name, std::move(text));
  return check_source(std::move(source), diagnostics);
}

CheckedRules check_rule_source(std::string_view source) {
  Diagnostics diagnostics;
  CheckedRules rules = check_source(RuleSource::unpack(source), diagnostics);
  rules.source = source;  // A snapshot names these very bytes, whatever their format.
  return rules;
}

std::string first_clock_user(const CheckedRules& rules) {
  for (const Rule& rule : rules.rules) {
    if (needs_clock(rule)) return fmt::format("rule '{}'", rule.name);
  }
  for (const Type& type : rules.types) {
    if (type.ttl || reads_time(type.where) || reads_time(type.remove))
      return fmt::format("type '{}'", type.name);
  }
  return {};
}

}  // namespace weir
