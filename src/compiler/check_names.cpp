#include "compiler/check_names.h"

#include <fmt/format.h>

#include <algorithm>

#include "expr/parser.h"
#include "rules/load_expression.h"

namespace weir {
namespace {

constexpr int kStandIn = kOld - 1;

/// Stands in for what is wrong. It is not a constant, so that nothing more is said about its value.
const ExprPtr& stand_in() {
  static const ExprPtr expr = make_reference({.binding = kStandIn});
  return expr;
}

bool is_plain_name(const std::string& name) {
  try {
    const ExprPtr parsed = parse_expression(name);
    return parsed->op == Op::name && parsed->name == name && !name.contains('.');
  } catch (const ExprError&) {
    return false;
  }
}

/// A list or map of resolved parts, as one constant if they all are.
ExprPtr make_collection(Op op, std::vector<ExprPtr> parts) {
  return resolve(make_expr(op, std::move(parts)), [](const NameUse&) { return stand_in(); });
}

/// What `find` gives for the longest leading parts of `path` that it knows, with the rest selected; or null.
template <class Find>
ExprPtr select_from_known(const std::string& path, const Find& find) {
  for (std::size_t end = path.size(); end != 0 && end != std::string::npos; end = path.rfind('.', end - 1)) {
    if (const ExprPtr found = find(std::string_view(path).substr(0, end))) {
      return select_path(found, path.substr(std::min(end + 1, path.size())));
    }
  }
  return nullptr;
}

std::string whole_path(const NameUse& use) { return use.path.empty() ? use.name : use.name + '.' + use.path; }

/// `x.field`, `x[key]` or `time(x)`. Elsewhere, as in `host == 'a'` with `as: host`, only a field makes
/// sense.
bool is_used_as_fact(const NameUse& use, const Expr& parsed) {
  return !use.path.empty() || find_in_expr(parsed, [&](const Expr& part) {
                                const bool takes_fact =
                                    part.op == Op::index || (part.op == Op::call && part.name == "time");
                                return takes_fact && !part.args.empty() && part.args[0]->op == Op::name &&
                                       part.args[0]->offset == use.offset;
                              }) != nullptr;
}

bool has_name(const std::vector<NamedDefinition>& named, std::string_view name) {
  return std::ranges::contains(names_of(named), name);
}

}  // namespace

bool is_stand_in(const ExprPtr& expr) {
  return expr->op == Op::reference && expr->reference.binding == kStandIn;
}

void Names::bind(Binding binding, const SourcePosition& position) {
  if (binding.name.empty()) return;
  Diagnostics& diagnostics = context_.diagnostics;
  if (binding.name == "this" || binding.name == "vars") {
    diagnostics.error(
        position, fmt::format("`{}` has its own meaning in expressions; choose another name", binding.name));
  } else if (!is_plain_name(binding.name)) {
    diagnostics.error(position,
                      fmt::format("an expression cannot use `{}` as a name; choose letters, digits and `_` "
                                  "that are not a keyword",
                                  binding.name));
  } else if (!binding_indexes_.emplace(binding.name, bindings_.size()).second) {
    diagnostics.error(position,
                      fmt::format("`{}` is bound already in this rule; choose another name", binding.name));
  } else {
    bindings_.push_back(std::move(binding));
  }
}

const Names::Binding* Names::find(std::string_view name) const {
  const auto found = binding_indexes_.find(absl::string_view(name.data(), name.size()));
  return found != binding_indexes_.end() ? &bindings_[found->second] : nullptr;
}

ExprPtr Names::field_reference(int binding, TypeId type, const std::string& path, std::size_t offset) {
  return field_of(binding, context_.field_of(type, path, offset));
}

ExprPtr Names::value_of(const Binding& binding, const std::string& path, std::size_t offset) {
  if (binding.kind == Binding::Kind::fact) {
    context_.note_field(binding.type, path);
    return field_reference(binding.condition, binding.type, path, offset);
  }
  if (binding.kind == Binding::Kind::value)
    return select_path(output_of(binding.condition, binding.name), path);
  if (path.empty()) {
    std::vector<ExprPtr> members;
    for (const std::string& output : binding.outputs) {
      members.push_back(make_constant(Value::of_text(output)));
      members.push_back(output_of(binding.condition, output));
    }
    return make_expr(Op::map, std::move(members));
  }
  ExprPtr found = select_from_known(path, [&](std::string_view name) {
    const auto output = std::ranges::find(binding.outputs, name);
    return output != binding.outputs.end() ? output_of(binding.condition, *output) : nullptr;
  });
  if (found) return found;
  if (rule_->damaged) return stand_in();

  throw ExprError(offset, fmt::format("`{}` has only its `by` and `compute` values, and no `{}`{}",
                                      binding.name, path, suggestion(path, binding.outputs)));
}

ExprPtr Names::resolve_var(const NameUse& use) const {
  if (use.path.empty()) throw ExprError(use.offset, "`vars` needs a name after it: `vars.NAME`");
  ExprPtr found = select_from_known(use.path, [&](std::string_view name) -> ExprPtr {
    const auto var = context_.vars.find(name);
    if (var == context_.vars.end()) return nullptr;
    return var->second ? var->second : stand_in();
  });
  if (found) return found;
  if (context_.written.damaged) return stand_in();

  const std::string name = use.path.substr(0, use.path.find('.'));
  throw ExprError(use.offset, fmt::format("`{}` is not declared under `vars`{}", name,
                                          suggestion(name, names_of(context_.written.vars))));
}

std::string Names::explain_unknown(std::string_view name) const {
  if (name == "this") return "there is no fact in hand here; name one with `as`, and use that name";
  if (name == "old") return "`old` can be read only in the `set` of an `insert` or `update` of an entity";
  for (const ConditionDefinition& condition : rule_->conditions) {
    if ((condition.as && condition.as->value == name) || has_name(condition.values, name)) {
      return fmt::format("`{}` is not bound yet; an expression sees only what is bound above it", name);
    }
  }
  for (const ConditionDefinition& condition : rule_->conditions) {
    if (!has_name(condition.compute, name) && !has_name(condition.by, name)) continue;
    return condition.as
               ? fmt::format("unknown name `{0}`; write `{1}.{0}`", name, condition.as->value)
               : fmt::format("unknown name `{0}`; give its aggregate `as: NAME`, and write `NAME.{0}`", name);
  }
  if (context_.vars.contains(name)) return fmt::format("unknown name `{0}`; write `vars.{0}`", name);
  if (bindings_.empty())
    return fmt::format("unknown name `{}`; name a fact with `as: x`, and read it as `x.FIELD`", name);

  return fmt::format("unknown name `{}`: only bindings can be read here{}", name,
                     suggestion(name, bindings_ | std::views::transform(&Binding::name)));
}

bool Names::is_bound_later(std::string_view name) const {
  return rule_ != nullptr && std::ranges::any_of(rule_->conditions, [&](const ConditionDefinition& later) {
           return later.as && later.as->value == name;
         });
}

ExprPtr Names::resolve_name(const NameUse& use, const ExprDefinition& expr, const Place& place) {
  const YamlNode& source = expr.source;
  if (use.name == "vars") return resolve_var(use);
  const Binding* binding = find(use.name);
  if (use.name == "old" && place.old) {
    if (binding == nullptr) return field_reference(kOld, *place.old, use.path, use.offset);
    throw ExprError(use.offset,
                    "here `old` is the stored entity, and the rule also binds `old`; rename the binding");
  }
  if (!place.fact) {
    if (binding != nullptr) return value_of(*binding, use.path, use.offset);
    if (rule_->damaged) return stand_in();
    throw ExprError(use.offset,
                    explain_unknown(use.name) + (place.is_value ? literal_text_advice(source) : ""));
  }
  const bool is_own_name = use.name == place.fact_name && is_used_as_fact(use, *expr.parsed);
  if (binding != nullptr || is_own_name) {
    context_.binding_uses.push_back({*place.fact, use.name, source, use.offset});
  }
  if (binding != nullptr) return value_of(*binding, use.path, use.offset);
  if (is_own_name || use.name == "this") return field_reference(kThis, *place.fact, use.path, use.offset);
  if (rule_ != nullptr && rule_->damaged) return stand_in();
  const std::string path = whole_path(use);
  if (!use.path.empty() && is_bound_later(use.name)) {
    context_.diagnostics.warning(
        source.position_in_text(use.offset),
        fmt::format(
            "`{0}` is not bound yet, so this reads the field `{1}`; if that is meant, write `this.{1}`",
            use.name, path));
  } else {
    context_.note_field(*place.fact, path);
  }
  return field_reference(kThis, *place.fact, path, use.offset);
}

ExprPtr Names::resolve_collection(const ExprDefinition& expr, const Place& place) {
  std::vector<ExprPtr> parts;
  for (std::size_t i = 0; i < expr.parts.size(); ++i) {
    if (expr.source.is_map()) parts.push_back(make_constant(Value::of_text(expr.source.entries[i].key.text)));
    parts.push_back(resolve(expr.parts[i], place));
  }
  return make_collection(expr.source.is_map() ? Op::map : Op::list, std::move(parts));
}

ExprPtr Names::resolve(const ExprDefinition& expr, const Place& place) {
  try {
    if (!expr.parsed)
      return expr.source.is_list() || expr.source.is_map() ? resolve_collection(expr, place) : stand_in();
    if (!place.no_clock.empty()) {
      if (const Expr* clock = find_in_expr(*expr.parsed, is_clock)) {
        throw ExprError(clock->offset, fmt::format("`now()` cannot be read in {}", place.no_clock));
      }
    }
    return weir::resolve(expr.parsed, [&](const NameUse& use) { return resolve_name(use, expr, place); });
  } catch (const ExprError& error) {
    context_.diagnostics.error(expr.source.position_in_text(error.offset()), error.what());
    return stand_in();
  }
}

ExprPtr Names::resolve_condition(const std::optional<ExprDefinition>& expr, const Place& place) {
  if (!expr) return nullptr;
  ExprPtr resolved = resolve(*expr, place);
  if (resolved->op == Op::constant && resolved->value().kind() != Value::Kind::boolean) {
    context_.diagnostics.warning(expr->source.position,
                                 "this is a constant other than `true`, so it never holds");
  }
  return resolved;
}

std::vector<NamedExpr> Names::resolve_all(const std::vector<NamedDefinition>& named, const Place& place) {
  std::vector<NamedExpr> resolved;
  resolved.reserve(named.size());
  for (const auto& [name, expr] : named) resolved.push_back({name.value, resolve(expr, place)});
  return resolved;
}

}  // namespace weir
