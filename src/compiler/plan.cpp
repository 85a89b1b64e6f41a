#include "compiler/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "compiler/splits.h"
#include "compiler/units.h"

namespace weir {
namespace {

/// Past this many steps of search, a unit stays on one worker.
constexpr std::size_t kSearchBudget = 200'000;

/// The entries of an Agreement that a choice touched, each with its earlier answers unless it was new.
using AgreementUndo = std::vector<std::pair<Agreement::iterator, std::optional<std::set<std::string>>>>;

void restore_agreement(Agreement& agreement, AgreementUndo& undo) {
  for (auto& [entry, answers] : undo) {
    if (answers) {
      entry->second = std::move(*answers);
    } else {
      agreement.erase(entry);
    }
  }
}

/// Keeps only the answers that `needs` allows. Fails, with no change, if a choice would have none left.
std::optional<AgreementUndo> narrow(Agreement& agreement, const Agreement& needs) {
  AgreementUndo undo;
  for (const auto& need : needs) {
    const auto [entry, added] = agreement.insert(need);
    auto& answers = entry->second;
    undo.emplace_back(entry, added ? std::nullopt : std::optional(answers));
    std::erase_if(answers, [&](const std::string& answer) { return !need.second.contains(answer); });
    if (answers.empty()) {
      restore_agreement(agreement, undo);
      return std::nullopt;
    }
  }
  return undo;
}

class UnitPlanner {
 public:
  UnitPlanner(const CheckedRules& rules, Plan& plan, Unit& unit) : rules_(rules), plan_(plan), unit_(unit) {}

  void place() {
    find_local_types();
    for (const RuleId id : unit_.rules) {
      clauses_.push_back(make_clauses(rules_.rules[id]));
      splits_.push_back(find_splits(rules_, rules_.rules[id], clauses_.back(), local_));
    }
    const auto stuck =
        std::ranges::find_if(splits_, [](const Splits& splits) { return splits.options.empty(); });
    if (stuck != splits_.end()) stuck_ = unit_.rules[stuck - splits_.begin()];
    const bool split = !stuck_ && search();
    if (!split) unit_.home = home();
    for (const TypeId type : local_) {
      if (rules_.types[type].is_entity) unit_.written[type] = split ? agreed_key(type) : at_home();
    }
    for (std::size_t i = 0; i < unit_.rules.size(); ++i) place_rule(i, split);
  }

 private:
  void find_local_types() {
    std::set<TypeId> read;
    for (const RuleId id : unit_.rules)
      for_each_type_read(rules_.rules[id], [&](TypeId type) { read.insert(type); });
    for (const RuleId id : unit_.rules) {
      for_each_write(rules_.rules[id], [&](const Action& action) {
        plan_.rule_made[action.type] = true;
        if (rules_.types[action.type].is_entity || read.contains(action.type)) local_.insert(action.type);
      });
    }
  }

  /// An entity must stay on its worker whatever is written to it, so only its key fields can place it.
  std::vector<Placement> key_placements(TypeId type) const {
    std::vector<Placement> keys;
    for (const Field& field : rules_.types[type].key) {
      keys.push_back({.kind = Placement::Kind::keyed, .key = field_of(kThis, field)});
    }
    return keys;
  }

  /// Backtracks to one split for each rule such that all agree.
  bool search() {
    for (const TypeId type : local_) {
      if (!rules_.types[type].is_entity) continue;
      auto& answers = agreement_[agreement_name(type)];
      for (const Placement& key : key_placements(type)) answers.insert(agreement_answer(key));
    }
    chosen_.assign(splits_.size() + 1, 0);
    std::vector<AgreementUndo> undos;  // By depth.
    for (std::size_t steps = 0; undos.size() < splits_.size(); ++steps) {
      const std::size_t depth = undos.size();
      if (steps == kSearchBudget + splits_.size()) return false;
      if (chosen_[depth] == splits_[depth].options.size()) {
        if (depth == 0) return false;
        chosen_[depth] = 0;
        ++chosen_[depth - 1];
        restore_agreement(agreement_, undos.back());
        undos.pop_back();
      } else if (auto undo = narrow(agreement_, splits_[depth].options[chosen_[depth]].needs)) {
        undos.push_back(std::move(*undo));
      } else {
        ++chosen_[depth];
      }
    }
    return true;
  }

  Placement choose(const std::vector<Placement>& keys, TypeId type) const {
    const auto agreed = agreement_.find(agreement_name(type));
    if (agreed == agreement_.end()) return keys.empty() ? Placement{} : keys.front();
    return *std::ranges::find(keys, *agreed->second.begin(), agreement_answer);
  }

  Placement agreed_key(TypeId type) const { return choose(key_placements(type), type); }
  Placement at_home() const { return {.kind = Placement::Kind::one, .home = unit_.home}; }

  /// By type, so that like rules are together and can share nodes, while unlike ones use other workers.
  std::uint32_t home() const {
    const auto first =
        std::ranges::find_if(clauses_.front(), [](const Clause& c) { return c.condition.reads_facts(); });
    return first == clauses_.front().end() ? 0 : first->condition.type;
  }

  std::string reason(std::size_t index) const {
    if (splits_[index].options.empty()) return splits_[index].obstacle;
    if (!stuck_) return "it shares written facts or a group with rules that need another key";
    return fmt::format("it runs beside rule '{}', which cannot be split", rules_.rules[*stuck_].name);
  }

  void place_rule(std::size_t index, bool split) {
    RulePlan& plan = plan_.rules[unit_.rules[index]];
    plan.unit = static_cast<std::uint32_t>(&unit_ - plan_.units.data());
    plan.split = split;
    if (split) {
      plan.key_terms = splits_[index].options[chosen_[index]].terms;
    } else {
      plan.reason = reason(index);
    }
    for (const Clause& clause : clauses_[index]) {
      ClausePlan placed{clause, at_home(), at_home(), at_home()};
      const Condition& condition = clause.condition;
      if (split && condition.reads_facts()) {
        const Split::Keys& keys = splits_[index].options[chosen_[index]].clauses[plan.clauses.size()];
        placed.facts = choose(keys.facts, condition.type);
        if (condition.since) placed.since = choose(keys.since, condition.since->type);
        if (condition.until) placed.until = choose(keys.until, condition.until->type);
      }
      plan.clauses.push_back(std::move(placed));
    }
  }

  const CheckedRules& rules_;
  Plan& plan_;
  Unit& unit_;
  std::set<TypeId> local_;
  std::vector<std::vector<Clause>> clauses_;
  std::vector<Splits> splits_;
  std::optional<RuleId> stuck_;  ///< The first rule that has no split.
  std::vector<std::size_t> chosen_;
  Agreement agreement_;
};

}  // namespace

Plan make_plan(const CheckedRules& rules) {
  Plan plan{.rules = std::vector<RulePlan>(rules.rules.size()),
            .units = make_units(rules),
            .rule_made = std::vector<bool>(rules.types.size())};
  for (Unit& unit : plan.units) {
    UnitPlanner(rules, plan, unit).place();
    plan.stages = std::max(plan.stages, unit.stage + 1);
  }
  return plan;
}

}  // namespace weir
