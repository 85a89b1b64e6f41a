#include <fmt/format.h>

#include <algorithm>

#include "compiler/check_rule.h"

namespace weir {
namespace {

bool is_derive(const ActionDefinition& action) { return action.kind == ActionKind::derive; }

class ActionChecker {
 public:
  ActionChecker(const RuleDefinition& written, Rule& rule, Names& names, CheckContext& context)
      : written_(written), rule_(rule), names_(names), context_(context), diagnostics_(context.diagnostics) {}

  void check() {
    if (written_.then) {
      for (const ActionDefinition& action : *written_.then) rule_.then.push_back(check_action(action));
      check_definition(*written_.then);
    } else {
      rule_.then.push_back(emit_bindings());
    }
    if (!written_.clear) return;
    for (const ActionDefinition& action : written_.clear->value) {
      rule_.clear.push_back(check_action(action));
      if (is_derive(action)) {
        diagnostics_.error(action.position,
                           "`derive` cannot be in `clear`; a derived entity goes by itself when no "
                           "match gives it");
      }
    }
  }

 private:
  Action emit_bindings() {
    Action emit;
    for (const Names::Binding& binding : names_.bindings()) {
      emit.values.push_back({binding.name, names_.value_of(binding, {}, 0)});
    }
    return emit;
  }

  void check_definition(const std::vector<ActionDefinition>& actions) {
    const auto derive = std::ranges::find_if(actions, is_derive);
    if (derive == actions.end()) return;
    if (rule_.trigger) {
      const TypeId trigger = rule_.conditions[static_cast<std::size_t>(*rule_.trigger)].type;
      if (!context_.is_certain(trigger)) return;
      diagnostics_.error(derive->position,
                         "`derive` is for state rules, and this is an event rule; use `insert`");
      return;
    }
    if (const auto other = std::ranges::find_if_not(actions, is_derive); other != actions.end()) {
      diagnostics_.error(other->position,
                         "a rule with `derive` never fires, so it can have no other kind of action; "
                         "move this to a rule that matches the derived type");
    }
    const auto refuse = [&](const auto& option, std::string_view key) {
      if (!option) return;
      diagnostics_.error(option->position,
                         fmt::format("a rule with `derive` never fires, so it cannot have `{}`; "
                                     "move that to a rule that matches the derived type",
                                     key));
    };
    refuse(written_.clear, "clear");
    refuse(written_.hold, "for");
    refuse(written_.each_update, "fire");
    refuse(written_.suppress, "suppress");
  }

  Action check_action(const ActionDefinition& written) {
    Action action{.kind = written.kind, .to = written.to};
    Place place{.is_value = true};
    if (action.kind == ActionKind::update || action.kind == ActionKind::remove) {
      find_entity_binding(written, action);
    } else if (action.kind != ActionKind::emit) {
      action.type = context_.find_type(written.target);
    }
    if (action.kind == ActionKind::derive) {
      place.no_clock = "`derive`, whose values follow from its matches alone; use `insert`";
    } else if (action.kind != ActionKind::emit &&
               (!context_.is_certain(action.type) || context_.checked.types[action.type].is_entity)) {
      place.old = action.type;
    }
    action.values = names_.resolve_all(written.values, place);
    if (written.message) action.message = names_.resolve(*written.message, {});
    if (action.kind != ActionKind::emit && context_.is_certain(action.type) && !written.damaged)
      check_set(written, action);
    return action;
  }

  void find_entity_binding(const ActionDefinition& written, Action& action) {
    action.type = kUnknownType;
    const auto& [name, position] = written.target;
    const Names::Binding* binding = names_.find(name);
    const std::string_view verb = action.kind == ActionKind::update ? "update" : "delete";
    if (binding == nullptr) {
      if (name.empty() || written_.damaged) return;
      diagnostics_.error(position,
                         context_.type_ids.contains(name)
                             ? fmt::format("`{}` takes the `as` name of a `match`, not a type", verb)
                             : names_.explain_unknown(name));
    } else if (binding->kind != Names::Binding::Kind::fact) {
      diagnostics_.error(
          position, fmt::format("`{}` takes the `as` name of a `match`, and `{}` is not one", verb, name));
    } else if (context_.is_certain(binding->type) && !context_.checked.types[binding->type].is_entity) {
      diagnostics_.error(position,
                         fmt::format("`{}` takes an entity, and `{}` is an event; give type `{}` a `key`, "
                                     "or `insert` a new event",
                                     verb, name, context_.checked.types[binding->type].name));
    } else {
      action.type = binding->type;
      action.binding = binding->condition;
    }
  }

  void check_set(const ActionDefinition& written, const Action& action) {
    const Type& type = context_.checked.types[action.type];
    for (const NamedDefinition& value : written.values) context_.note_field(action.type, value.name.value);
    if (action.kind == ActionKind::derive && !type.is_entity) {
      diagnostics_.error(written.target.position,
                         fmt::format("`derive` makes entities; give type `{}` a `key`", type.name));
    } else if (action.kind == ActionKind::insert || action.kind == ActionKind::derive) {
      require_key(written, type);
    } else if (action.kind == ActionKind::update) {
      if (written.values.empty())
        diagnostics_.error(written.position, "`update` needs `set`, with at least one field");
      refuse_key(written, type);
    }
  }

  void require_key(const ActionDefinition& written, const Type& type) {
    for (const Field& key : type.key) {
      const auto gives_key = [&](const NamedDefinition& value) {
        return is_within_path(key.path, value.name.value);
      };
      if (key.path.empty() || std::ranges::any_of(written.values, gives_key)) continue;
      diagnostics_.error(written.position,
                         fmt::format("`set` must give `{}`, a key field of type `{}`", key.path, type.name));
    }
  }

  void refuse_key(const ActionDefinition& written, const Type& type) {
    for (const auto& [name, expr] : written.values) {
      for (const Field& key : type.key) {
        if (!is_within_path(key.path, name.value) && !is_within_path(name.value, key.path)) continue;
        diagnostics_.error(name.position,
                           fmt::format("`update` cannot change `{}`, a key field of type `{}`; `delete` "
                                       "the entity and `insert` another",
                                       key.path, type.name));
      }
    }
  }

  const RuleDefinition& written_;
  Rule& rule_;
  Names& names_;
  CheckContext& context_;
  Diagnostics& diagnostics_;
};

}  // namespace

void check_actions(const RuleDefinition& written, Rule& rule, Names& names, CheckContext& context) {
  ActionChecker(written, rule, names, context).check();
}

}  // namespace weir
