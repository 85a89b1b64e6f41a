#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iostream>

#include "cli/commands.h"
#include "cli/replay_engine.h"
#include "cli/spelling.h"
#include "cli/unseen_fields.h"
#include "cli/why_probes.h"
#include "cli/why_tally.h"
#include "cli/wording.h"
#include "core/json.h"
#include "core/suggest.h"

namespace weir {
namespace {

/// A correlation may become several rules. Its id stands for the one that is called by its title.
bool has_sigma_id(const Rule& rule, const std::string& id) {
  if (rule.name != rule.title && rule.name != fmt::format("{} ({})", rule.title, id)) return false;
  Arena arena;
  const Value label = lookup(parse_json(rule.labels, arena).value_or(Value()), "id", arena);
  return label.is_text() && label.text() == id;
}

const Rule& find_rule(const Rules& rules, const std::string& name) {
  const std::vector<Rule>& all = rules.checked().rules;
  auto found = std::ranges::find(all, name, &Rule::name);
  if (found == all.end())
    found = std::ranges::find_if(all, [&](const Rule& rule) { return has_sigma_id(rule, name); });
  if (found != all.end()) return *found;
  const std::string hint = did_you_mean(name, rules.names());
  throw UsageError(fmt::format("there is no rule '{}'{}", printable(name),
                               hint.empty() ? "; the rules are " + listed(rules.names()) : hint));
}

/// Prints what became of a rule's matches.
class WhyReport {
 public:
  WhyReport(const Rules& probed_rules, const std::vector<std::optional<WhyProbe>>& probes, const Rule& rule,
            const MatchTally& tally, const ReplayResult& result)
      : rules_(probed_rules.checked()), probes_(probes), rule_(rule), tally_(tally), result_(result) {}

  void print() const {
    std::cout << printable(fmt::format("{} ({}): {} rule", rule_.name, rule_.position,
                                       rule_.trigger ? "an event" : "a state"))
              << "\n\n   reached     passed    stopped\n";
    const std::size_t count = rule_.conditions.size();
    for (std::size_t i = 0; i < count; ++i) {
      print_stage(i, fmt::format("{}. {}", i + 1, describe(rule_.conditions[i])));
      const std::uint64_t earlier = probes_[i] ? statistics_of(probes_[i]->rule).open_waits : 0;
      const std::uint64_t waits = statistics_of(probes_[i + 1]->rule).open_waits;
      if (waits > earlier)
        note(grouped(waits - earlier) + " still waiting at the end; --advance moves the clock on");
    }
    if (!rule_.is_definition()) {
      print_stage(count, "fires");
      if (tally_.stage(count).stopped != 0) explain_unfired();
    }
    print_totals();
  }

 private:
  static void note(const std::string& text) { std::cout << std::string(37, ' ') << text << '\n'; }

  void print_stage(std::size_t index, const std::string& title) const {
    const auto row = [&](const std::string& reached, std::uint64_t passed, const std::string& stopped) {
      std::cout << fmt::format("{:>10} {:>10} {:>10}  {}\n", reached, grouped(passed), stopped,
                               printable(title, 300));
    };
    if (!probes_[index]) return row("-", tally_.stage(index + 1).reached, "-");
    const MatchTally::Stage stage = tally_.stage(index);
    row(grouped(stage.reached), stage.reached - stage.stopped, grouped(stage.stopped));
    for (const std::string& record : stage.examples)
      note("stopped: " + describe_match(*probes_[index], record));
  }

  void explain_unfired() const {
    if (rule_.hold) note("`for`: a match fires only after it has held that long without a break");
    if (rule_.suppress)
      note("`suppress`: one firing for each value in " + format_duration(rule_.suppress->duration));
    if (!rule_.group.empty())
      note(fmt::format("`group`: only the first match in group '{}' fires for each trigger",
                       printable(rule_.group)));
    if (!rule_.trigger && !rule_.hold && !rule_.suppress)
      note("another firing ended these matches before their turn; `salience` orders the agenda");
  }

  void print_totals() const {
    const RuleStatistics& statistics = statistics_of(rule_.name);
    std::cout << '\n' << counted(result_.input.objects, "object") << " in all: ";
    if (rule_.is_definition()) {
      std::cout << "the rule is a definition, so its matches derive entities and never fire";
    } else {
      std::cout << counted(statistics.firings, "firing");
    }
    std::cout << ", " << counted(statistics.errors, "rule error") << ", "
              << counted(result_.rejects, "reject") << ".\n";
    if (result_.input.untyped != 0)
      std::cout << counted(result_.input.untyped, "object") << " matched no type.\n";
    std::cout << describe_unseen_fields(rules_, result_, &rule_);
  }

  const RuleStatistics& statistics_of(const std::string& name) const {
    const auto found = std::ranges::find(rules_.rules, name, &Rule::name);
    return result_.statistics.rules.at(static_cast<std::size_t>(found - rules_.rules.begin()));
  }

  std::string spell(const ExprPtr& expr) const {
    return spell_expression(*expr, rule_,
                            [this](std::size_t condition) { return binding_name(rules_, rule_, condition); });
  }

  std::string describe(const Condition& condition) const {
    constexpr std::array kKeys{"match", "exists", "not", "aggregate", "test", "let", "each"};
    std::string text = kKeys.at(std::to_underlying(condition.kind));
    if (condition.reads_facts()) text += ' ' + rules_.types[condition.type].name;
    if (condition.where) text += (condition.reads_facts() ? " where " : " ") + spell(condition.where);
    for (const NamedExpr& value : condition.values)
      text += fmt::format(" {}: {}", value.name, spell(value.expr));
    if (condition.last) text += ", last " + format_duration(*condition.last);
    if (condition.since) text += ", since " + rules_.types[condition.since->type].name;
    if (condition.next) text += ", next " + spell(condition.next);
    if (condition.until) text += ", until " + rules_.types[condition.until->type].name;
    if (condition.nearest != 0) text += fmt::format(", nearest {}", condition.nearest);
    if (condition.every) text += ", every " + format_duration(*condition.every);
    return text;
  }

  std::string describe_match(const WhyProbe& probe, const std::string& line) const {
    Arena arena;
    const Value record = parse_json(line, arena).value_or(Value());
    std::string text;
    for (const std::size_t binding : probe.bindings) {
      const bool is_named = rule_.conditions[binding].reads_facts();
      std::string value;
      write_json(lookup(record, fmt::format("data.v{}", binding), arena), value);
      text += (is_named ? printable(binding_name(rules_, rule_, binding)) + '=' : "") +
              printable(value, 300) + ' ';
    }
    text += "at ";
    write_plain(lookup(record, "time", arena), text);
    return text;
  }

  const CheckedRules& rules_;
  const std::vector<std::optional<WhyProbe>>& probes_;
  const Rule& rule_;
  const MatchTally& tally_;
  const ReplayResult& result_;
};

}  // namespace

ExitStatus why_command(const WhyOptions& options) {
  const Rules rules = Rules::load({options.replay.rules}, {}, options.replay.sigma_mapping);
  print_warnings(rules.warnings());
  const Rule& rule = find_rule(rules, options.rule);
  require_clock(rules);
  ProbedRules probed = add_probes(rules.checked(), rule, options.where);
  const Rules probed_rules(std::move(probed.rules));

  MatchTally tally(probed.probes, !rule.trigger);
  const ReplayResult result =
      replay_files(probed_rules, file_inputs(options.replay.files), options.replay.settings,
                   {.records = [&](std::string_view lines) { tally.add(lines); },
                    .notice = print_notice,
                    .progress = true});
  WhyReport(probed_rules, probed.probes, rule, tally, result).print();
  return ExitStatus::done;
}

}  // namespace weir
