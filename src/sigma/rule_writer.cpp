#include "sigma/rule_writer.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/json.h"
#include "sigma/correlation_rules.h"
#include "sigma/trees.h"
#include "sigma/unique_names.h"

namespace weir {
namespace {

const std::string kMatchType = "sigma";
const std::string kEventBinding = "event";

bool wants_sigma_matches(const RuleSetDefinition& set) {
  const auto reads_them = [](const ConditionDefinition& condition) {
    return condition.type.value == kMatchType ||
           (condition.since && condition.since->value.type.value == kMatchType) ||
           (condition.until && condition.until->value.type.value == kMatchType);
  };
  return !std::ranges::contains(names_of(set.types), kMatchType) &&
         std::ranges::any_of(set.rules, [&](const RuleDefinition& rule) {
           return std::ranges::any_of(rule.conditions, reads_them);
         });
}

class SigmaRuleWriter {
 public:
  SigmaRuleWriter(const std::vector<SigmaRule>& rules, SigmaLogSources& sources, RuleSetDefinition& set)
      : rules_(rules), sources_(sources), set_(set), inserts_matches_(wants_sigma_matches(set)) {}

  void write() {
    if (inserts_matches_) set_.types.push_back({.name = {kMatchType, rules_.front().document.position}});
    for (const std::string& name : names_of(set_.rules)) names_.reserve(name);
    for (const SigmaRule& rule : rules_) {
      const SigmaDocument& document = rule.document;
      member_types_.push_back(rule.correlation ? sources_.add_type(document.title, nullptr, document.position)
                                               : "");
    }
    for (std::size_t index = 0; index < rules_.size(); ++index) {
      position_ = rules_[index].document.position;
      if (rules_[index].correlation) {
        write_correlation(rules_[index], *rules_[index].correlation, member_types_[index]);
      } else {
        write_detection(rules_[index]);
      }
    }
  }

 private:
  using Values = std::vector<NamedDefinition>;

  NamedDefinition named(std::string name, ExprPtr expr) const {
    return tree::named(std::move(name), std::move(expr), position_);
  }

  ActionDefinition insert(const std::string& type, Values values) const {
    return {.kind = ActionDefinition::Kind::insert,
            .position = position_,
            .target = {type, position_},
            .values = std::move(values)};
  }

  /// A title that repeats stays in the records. Elsewhere the rule's id tells it apart.
  void add_rule(const SigmaDocument& document, std::string_view role, RuleDefinition rule) {
    std::string name = document.title;
    if (!role.empty()) name = fmt::format("{} ({})", name, role);
    if (names_.is_taken(name) && !document.id.empty()) name = fmt::format("{} ({})", name, document.id);
    rule.name = {names_.take(name), position_};
    rule.title = document.title;
    if (!document.labels->map().empty()) write_json(*document.labels, rule.labels);
    set_.rules.push_back(std::move(rule));
  }

  /// The record, unless the rule only serves correlations, and the event for the set's own rules.
  std::vector<ActionDefinition> reports(const SigmaRule& rule, Values data) const {
    std::vector<ActionDefinition> actions;
    const auto generates = [&](const SigmaRule::Use& use) {
      return rules_[use.correlation].correlation->generate;
    };
    if (rule.uses.empty() || std::ranges::any_of(rule.uses, generates))
      actions.push_back({.position = position_, .values = data});
    if (!inserts_matches_) return actions;
    const SigmaDocument& document = rule.document;
    data.push_back(named("rule", tree::text(document.title)));
    if (!document.name.empty()) data.push_back(named("name", tree::text(document.name)));
    for (const auto& [key, value] : document.labels->map())
      data.push_back(named(std::string(key.text()), make_constant(value)));
    actions.push_back(insert(kMatchType, std::move(data)));
    return actions;
  }

  /// What a rule gives to each field that a correlation carries.
  std::vector<ExprPtr> carried_values(const SigmaRule::Use& use) const {
    const SigmaRule& above = rules_[use.correlation];
    const SigmaRule& rule = rules_[above.steps[use.step]];
    std::vector<ExprPtr> values;
    for (const std::string& carried : above.carried) {
      const std::string& field = above.field_in_step(use.step, carried);
      if (field.empty()) {
        values.push_back(tree::boolean(true));
      } else if (rule.correlation) {
        const auto index = std::ranges::find(rule.carried, field) - rule.carried.begin();
        values.push_back(tree::read(kLastMember, carried_key(static_cast<std::size_t>(index))));
      } else {
        const SigmaFields fields = above.document.has_own_taxonomy ? SigmaFields() : rule.fields;
        values.push_back(tree::on_binding(fields.read(field), kEventBinding));
      }
    }
    return values;
  }

  /// Whether a detection earlier in the correlation's list has given it this object, with the same values.
  ExprPtr is_repeat(const SigmaRule::Use& use) const {
    const SigmaRule& above = rules_[use.correlation];
    const auto as_one = [&](std::size_t step) {
      return make_expr(Op::list, carried_values({use.correlation, step}));
    };
    std::vector<ExprPtr> tests;
    for (std::size_t step = 0; step < use.step; ++step) {
      const SigmaRule& earlier = rules_[above.steps[step]];
      if (earlier.correlation || !earlier.source->where) continue;
      tests.push_back(
          tree::all_of({tree::on_binding(tree::all_of({earlier.source->where, earlier.test}), kEventBinding),
                        tree::compare(Op::equal, as_one(step), as_one(use.step))}));
    }
    return tree::any_of(std::move(tests));
  }

  /// An inserted event has the clock's time, so a window cannot see for itself how late its object was.
  ExprPtr is_stale(const SigmaRule::Use& use) const {
    const ExprPtr lateness =
        make_expr(Op::subtract, {tree::call("now", {}), tree::call("time", {tree::read(kEventBinding)})});
    const Duration timespan = rules_[use.correlation].correlation->timespan;
    return tree::negation(tree::compare(Op::less, lateness, make_constant(Value::of_duration(timespan))));
  }

  ActionDefinition insert_member(const SigmaRule& rule, const SigmaRule::Use& use) const {
    Values values{named("step", tree::integer(use.step)), named("event", object_of(rule))};
    if (!rule.correlation) values.push_back(named("stale", is_stale(use)));
    if (!rule.correlation && !is_temporal(use)) values.push_back(named("repeat", is_repeat(use)));
    std::size_t index = 0;
    for (const ExprPtr& value : carried_values(use)) values.push_back(named(carried_key(index++), value));
    return insert(member_types_[use.correlation], std::move(values));
  }

  bool is_temporal(const SigmaRule::Use& use) const {
    return rules_[use.correlation].correlation->is_temporal();
  }

  static ExprPtr object_of(const SigmaRule& rule) {
    return rule.correlation ? tree::read(kLastMember, "event") : tree::read(kEventBinding);
  }

  void write_detection(const SigmaRule& rule) {
    ConditionDefinition trigger{.position = position_,
                                .as = WrittenName{kEventBinding, position_},
                                .type = {rule.source->type, position_}};
    // A rule that meets no event must not make the engine read its fields.
    if (rule.source->where) trigger.where = tree::placed(rule.test, position_);
    std::vector<ActionDefinition> actions = reports(rule, {named("event", object_of(rule))});
    for (const SigmaRule::Use& use : rule.uses) actions.push_back(insert_member(rule, use));
    add_rule(rule.document, "", {.conditions = {std::move(trigger)}, .then = std::move(actions)});
  }

  void write_correlation(const SigmaRule& rule, const SigmaCorrelation& correlation,
                         const std::string& member_type) {
    const SigmaCorrelationShape shape(correlation, rule.carried, member_type, position_);
    std::string trigger_type = member_type;
    if (const std::string_view role = shape.first_stage_role(); !role.empty()) {
      trigger_type = sources_.add_type(fmt::format("{} ({})", rule.document.title, role), nullptr, position_);
      add_rule(rule.document, role, shape.first_stage(trigger_type));
    }
    RuleDefinition each_match{.conditions = shape.conditions(trigger_type)};
    if (shape.is_sequence()) each_match.within = {correlation.timespan, position_};
    RuleDefinition once = each_match;
    if (!shape.waits_for_end()) once.suppress = shape.once_per_timespan();

    // A temporal correlation above must know the last moment at which this one held, not only the first.
    std::vector<ActionDefinition> every_time;
    std::vector<ActionDefinition> first_time = reports(
        rule,
        {named("group", shape.group()), named("value", shape.value()), named("event", object_of(rule))});
    for (const SigmaRule::Use& use : rule.uses)
      (is_temporal(use) && once.suppress ? every_time : first_time).push_back(insert_member(rule, use));
    const bool has_both = !first_time.empty() && !every_time.empty();
    if (!first_time.empty()) {
      once.then = std::move(first_time);
      add_rule(rule.document, "", std::move(once));
    }
    if (!every_time.empty()) {
      each_match.then = std::move(every_time);
      add_rule(rule.document, has_both ? "each match" : "", std::move(each_match));
    }
  }

  const std::vector<SigmaRule>& rules_;
  SigmaLogSources& sources_;
  RuleSetDefinition& set_;
  bool inserts_matches_;
  UniqueNames names_;
  std::vector<std::string> member_types_;  ///< By rule.
  SourcePosition position_;                ///< Of the rule in hand.
};

}  // namespace

void write_sigma_rules(const std::vector<SigmaRule>& rules, SigmaLogSources& sources,
                       RuleSetDefinition& set) {
  SigmaRuleWriter(rules, sources, set).write();
}

}  // namespace weir
