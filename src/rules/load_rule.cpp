#include "rules/load_rule.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "core/json.h"
#include "rules/keys.h"
#include "rules/load_expression.h"

namespace weir {
namespace {

/// The maps that one key tells apart: conditions, or actions.
class KindedMaps {
 public:
  KindedMaps(std::span<const keys::List> kinds, std::string_view noun) : kinds_(kinds), noun_(noun) {
    for (const keys::List kind : kinds) {
      names_.push_back(kind.front());
      for (const std::string_view key : kind) {
        if (!std::ranges::contains(all_keys_, key)) all_keys_.push_back(key);
      }
    }
  }

  struct Found {
    std::size_t kind = 0;
    YamlMap map;
    bool sound = false;
  };

  /// Nothing if the kind cannot be told.
  std::optional<Found> read(const YamlNode& node, Diagnostics& diagnostics) const {
    const YamlMap map(node, noun_, all_keys_, diagnostics);
    std::optional<std::size_t> kind;
    for (const YamlEntry& entry : node.entries) {
      const auto name = std::ranges::find(names_, entry.key.text);
      if (name == names_.end()) continue;
      if (kind) {
        diagnostics.error(entry.key.position,
                          fmt::format("`{}` and `{}` must be separate items of the list; start "
                                      "each with `- `",
                                      names_[*kind], *name));
        return std::nullopt;
      }
      kind = static_cast<std::size_t>(name - names_.begin());
    }
    if (kind) return Found{*kind, map, keys_suit(*kind, node, diagnostics) && map.is_sound()};
    if (map.is_sound()) {
      diagnostics.error(node.position, fmt::format("{} needs one of: {}", noun_, fmt::join(names_, ", ")));
    }
    return std::nullopt;
  }

 private:
  bool keys_suit(std::size_t kind, const YamlNode& node, Diagnostics& diagnostics) const {
    bool suit = true;
    for (const YamlEntry& entry : node.entries) {
      if (std::ranges::contains(kinds_[kind], entry.key.text) ||
          !std::ranges::contains(all_keys_, entry.key.text))
        continue;
      std::vector<std::string_view> owners;
      for (const keys::List other : kinds_) {
        if (std::ranges::contains(other, entry.key.text)) owners.push_back(other.front());
      }
      diagnostics.error(entry.key.position,
                        fmt::format("`{}` does not go with `{}`, only with: {}", entry.key.text, names_[kind],
                                    fmt::join(owners, ", ")));
      suit = false;
    }
    return suit;
  }

  std::span<const keys::List> kinds_;
  std::string_view noun_;
  std::vector<std::string_view> names_;
  std::vector<std::string_view> all_keys_;
};

class RuleLoader {
 public:
  explicit RuleLoader(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  RuleDefinition load(const YamlNode& node) {
    const YamlMap map(node, "a rule", keys::kRule, diagnostics_);
    const YamlNode* name = map.require("name");
    rule_.name = name != nullptr ? load_name(*name, "`name`", diagnostics_) : WrittenName{{}, node.position};
    load_conditions(map);
    if (const YamlNode* then = map.find("then")) rule_.then = load_actions(*then, "`then`");
    if (const YamlNode* clear = map.find("clear")) {
      rule_.clear = {load_actions(*clear, "`clear`"), map.position_of("clear")};
    }
    load_options(map);
    return std::move(rule_);
  }

 private:
  void load_options(const YamlMap& map) {
    constexpr std::int64_t kMostSalience = 1'000'000'000'000'000'000;
    rule_.salience = map.integer("salience", -kMostSalience, kMostSalience).value_or(0);
    if (!map.entries("labels").empty()) {
      Arena arena;
      write_json(read_value(*map.find("labels"), arena, diagnostics_), rule_.labels);
    }
    rule_.within = load_period(map, "within", diagnostics_);
    if (const YamlNode* group = map.find("group")) {
      rule_.group = {load_name(*group, "`group`", diagnostics_).value, map.position_of("group")};
    }
    if (const YamlNode* fire = map.find("fire")) {
      rule_.each_update = {read_choice(*fire, "`fire`", keys::kFireModes, diagnostics_) == 1,
                           map.position_of("fire")};
    }
    rule_.hold = load_wait(map, "for");
    if (const YamlNode* suppress = map.find("suppress")) {
      rule_.suppress = {load_suppression(*suppress), map.position_of("suppress")};
    }
  }

  std::optional<Located<ExprDefinition>> load_wait(const YamlMap& map, std::string_view key) {
    return load_expression_at(map, key, diagnostics_).transform([&](ExprDefinition expr) {
      return Located<ExprDefinition>{std::move(expr), map.position_of(key)};
    });
  }

  SuppressionDefinition load_suppression(const YamlNode& node) {
    const YamlMap map(node, "`suppress`", keys::kSuppress, diagnostics_);
    SuppressionDefinition suppression{.by = load_expression_list(map, "by")};
    if (map.require("for") != nullptr) suppression.duration = load_period(map, "for", diagnostics_)->value;
    return suppression;
  }

  std::vector<ExprDefinition> load_expression_list(const YamlMap& map, std::string_view key) {
    std::vector<ExprDefinition> list;
    for (const YamlNode& item : map.list(key)) {
      list.push_back(load_expression(item, fmt::format("an item of `{}`", key), diagnostics_));
      // The items after a wrong one may be the rest of it, cut off at a comma.
      if (item.in_flow && !list.back().parsed) break;
    }
    return list;
  }

  void load_conditions(const YamlMap& map) {
    const std::span<const YamlNode> items = map.list("when");
    if (map.require("when") != nullptr && items.empty()) {
      diagnostics_.error(map.position_of("when"),
                         "`when` needs at least one condition, such as `- match: TYPE`");
    }
    rule_.damaged = items.empty();
    for (const YamlNode& item : items) {
      if (rule_.conditions.size() == RuleDefinition::kMaxConditions) {
        diagnostics_.error(item.position,
                           fmt::format("a rule can have at most {} conditions; split it in two, joined "
                                       "by `insert` or `derive`",
                                       RuleDefinition::kMaxConditions));
        rule_.damaged = true;
        return;
      }
      static const KindedMaps conditions(keys::kConditions, "a condition");
      const auto found = conditions.read(item, diagnostics_);
      if (!found || !found->sound) rule_.damaged = true;
      if (found) rule_.conditions.push_back(load_condition(found->kind, found->map));
    }
  }

  ConditionDefinition load_condition(std::size_t kind, const YamlMap& map) {
    using Kind = ConditionDefinition::Kind;
    const std::string_view name = keys::kConditions.at(kind).front();
    ConditionDefinition condition{.kind = static_cast<Kind>(kind), .position = map.position_of(name)};
    if (const YamlNode* as = map.find("as")) {
      condition.as = load_name(*as, "`as`", diagnostics_);
      if (condition.as->value.empty()) rule_.damaged = true;
    }
    if (condition.kind == Kind::test) {
      condition.where = load_expression_at(map, name, diagnostics_);
    } else if (condition.kind == Kind::each) {
      condition.where = load_value_expression(*map.find(name), diagnostics_);
    } else if (condition.kind == Kind::let) {
      condition.values = load_outputs(map, name);
    } else {
      condition.type = load_name(*map.find(name), fmt::format("the type after `{}`", name), diagnostics_);
      condition.where = load_expression_at(map, "where", diagnostics_);
      load_scope(map, condition);
      if (condition.kind == Kind::aggregate) load_aggregate(map, condition);
    }
    return condition;
  }

  void load_scope(const YamlMap& map, ConditionDefinition& condition) {
    condition.last = load_period(map, "last", diagnostics_);
    condition.every = load_period(map, "every", diagnostics_);
    condition.next = load_wait(map, "next");
    condition.since = load_boundary(map, "since");
    condition.until = load_boundary(map, "until");
    if (map.find("nearest") != nullptr) {
      const auto count = map.integer("nearest", 1, std::numeric_limits<std::int32_t>::max()).value_or(1);
      condition.nearest = {static_cast<std::uint32_t>(count), map.position_of("nearest")};
    }
    if (const auto current = map.boolean("current"))
      condition.current = {*current, map.position_of("current")};
  }

  std::optional<Located<BoundaryDefinition>> load_boundary(const YamlMap& condition, std::string_view key) {
    const YamlNode* node = condition.find(key);
    if (node == nullptr) return std::nullopt;
    Located<BoundaryDefinition> boundary{.position = condition.position_of(key)};
    const std::string what = fmt::format("`{}`", key);
    if (!node->is_map()) {
      report_expected(*node, what, "{match: TYPE, where: ...}", diagnostics_);
      return boundary;
    }
    const YamlMap map(*node, what, keys::kBoundary, diagnostics_);
    if (const YamlNode* type = map.require("match")) {
      boundary.value.type = load_name(*type, "the type after `match`", diagnostics_);
    }
    boundary.value.where = load_expression_at(map, "where", diagnostics_);
    return boundary;
  }

  void load_aggregate(const YamlMap& map, ConditionDefinition& condition) {
    const std::size_t errors = diagnostics_.error_count();
    const YamlNode* by = map.find("by");
    if (by != nullptr && by->is_map()) {
      condition.by = load_named_expressions(map, "by", diagnostics_);
    } else {
      for (ExprDefinition& path : load_expression_list(map, "by")) {
        const SourcePosition position = path.source.position;
        condition.by.push_back({{{}, position}, std::move(path)});
      }
    }
    if (diagnostics_.error_count() != errors || (by != nullptr && by->is_invalid())) rule_.damaged = true;
    if (map.find("compute") != nullptr) {
      condition.compute = load_outputs(map, "compute");
    } else if (condition.by.empty() && map.is_sound() && !rule_.damaged) {
      diagnostics_.error(condition.position,
                         "an `aggregate` needs `compute`, such as `compute: {n: count()}`, or `by`");
      rule_.damaged = true;
    }
  }

  std::vector<NamedDefinition> load_outputs(const YamlMap& map, std::string_view key) {
    std::vector<NamedDefinition> outputs = load_named_expressions(map, key, diagnostics_);
    if (!outputs.empty()) return outputs;
    rule_.damaged = true;
    if (const YamlNode& node = *map.find(key); node.is_map() || node.is_null()) {
      diagnostics_.error(map.position_of(key), fmt::format("`{}` needs at least one `name: EXPR`", key));
    }
    return outputs;
  }

  std::vector<ActionDefinition> load_actions(const YamlNode& node, std::string_view what) {
    if (node.is_null()) report_expected(node, what, "a list of actions", diagnostics_);
    std::vector<ActionDefinition> actions;
    for (const YamlNode& item : list_or_single(node)) {
      static const KindedMaps kinds(keys::kActions, "an action");
      if (const auto found = kinds.read(item, diagnostics_)) actions.push_back(load_action(*found));
    }
    return actions;
  }

  ActionDefinition load_action(const KindedMaps::Found& found) {
    using Kind = ActionDefinition::Kind;
    const YamlMap& map = found.map;
    const std::string_view name = keys::kActions.at(found.kind).front();
    ActionDefinition action{.kind = static_cast<Kind>(found.kind), .position = map.position_of(name)};
    if (action.kind != Kind::emit) {
      action.target = load_name(*map.find(name), fmt::format("the name after `{}`", name), diagnostics_);
      action.values = load_named_expressions(map, "set", diagnostics_);
      const YamlNode* set = map.find("set");
      action.damaged = !found.sound || (set != nullptr && !set->is_map() && !set->is_null());
      return action;
    }
    action.values = load_named_expressions(map, name, diagnostics_);
    if (const YamlNode* message = map.find("message")) action.message = load_message(*message, diagnostics_);
    for (const YamlNode& sink : map.list("to")) {
      std::string sink_name = load_name(sink, "a sink's name", diagnostics_).value;
      if (!std::ranges::contains(action.to, sink_name)) action.to.push_back(std::move(sink_name));
    }
    if (map.find("to") != nullptr && action.to.empty()) {
      diagnostics_.error(map.position_of("to"), "`to` needs at least one sink; leave it out to send to all");
    }
    return action;
  }

  Diagnostics& diagnostics_;
  RuleDefinition rule_;
};

}  // namespace

RuleDefinition load_rule(const YamlNode& node, Diagnostics& diagnostics) {
  return RuleLoader(diagnostics).load(node);
}

WrittenName load_name(const YamlNode& node, std::string_view what, Diagnostics& diagnostics) {
  const std::optional<std::string> text = read_text(node, what, diagnostics);
  if (text && text->empty()) diagnostics.error(node.position, fmt::format("{} cannot be empty", what));
  return {text.value_or(""), node.position};
}

std::optional<Located<Duration>> load_period(const YamlMap& map, std::string_view key,
                                             Diagnostics& diagnostics) {
  const YamlNode* node = map.find(key);
  if (node == nullptr) return std::nullopt;
  const Duration period = map.duration(key).value_or(kSecond);
  if (period == 0) diagnostics.error(node->position, fmt::format("`{}` must be longer than 0", key));
  return Located<Duration>{period, map.position_of(key)};
}

}  // namespace weir
