#include "sigma/collection.h"

#include <fmt/core.h>

#include <algorithm>

#include "sigma/detection.h"
#include "sigma/trees.h"

namespace weir {
namespace {

class SigmaCollector {
 public:
  static constexpr std::size_t kMaxChain = 32;

  SigmaCollector(SigmaLogSources& sources, std::span<const NamedDefinition> vars, Diagnostics& diagnostics)
      : sources_(sources), vars_(vars), diagnostics_(diagnostics) {}

  std::vector<SigmaRule> collect(const std::vector<YamlNode>& documents) && {
    for (const YamlNode& node : documents) attempt(node, [&] { add(SigmaDocument::read(node)); });
    // A rule that is missing now has been reported, and what refers to it need not be.
    if (has_failed_) return {};
    for (const SigmaDocument& filter : filters_) attempt(filter.node, [&] { apply_filter(filter); });
    for_each_correlation([&](std::size_t index) { link(index); });
    if (has_failed_) return {};
    heights_.resize(rules_.size());
    for_each_correlation([&](std::size_t index) { measure_height(index, 1); });
    if (has_failed_) return {};
    for_each_correlation([&](std::size_t index) { carry_own_fields(rules_[index]); });
    for_each_correlation([&](std::size_t index) { pass_fields_down(rules_[index]); });
    return std::move(rules_);
  }

 private:
  template <class Action>
  void attempt(const YamlNode& document, const Action& action) {
    try {
      action();
    } catch (const SigmaFault& fault) {
      has_failed_ = true;
      diagnostics_.error(fault.position(), describe_sigma_fault(document, fault));
    }
  }

  template <class Action>
  void for_each_correlation(const Action& action) {
    for (std::size_t index = 0; index < rules_.size(); ++index) {
      if (rules_[index].correlation) attempt(rules_[index].document.node, [&] { action(index); });
    }
  }

  void add(SigmaDocument document) {
    if (document.kind == SigmaDocument::Kind::filter) return filters_.push_back(std::move(document));
    SigmaRule rule{.document = std::move(document)};
    const SigmaDocument& read = rule.document;
    if (read.kind == SigmaDocument::Kind::correlation) {
      rule.correlation = SigmaCorrelation::read(read);
      if (!rule.correlation->can_fire()) {
        diagnostics_.warning(
            read.body.find("condition")->position,
            fmt::format(
                "the Sigma rule '{}' never fires: no count meets its condition, and a count starts at 1",
                read.title));
      }
    } else {
      if (read.source == SigmaLogSource{})
        diagnostics_.warning(read.position, "this Sigma rule names no `logsource`, so it meets every event");
      rule.source = &sources_.find(read.source, read.position);
      if (!read.has_own_taxonomy) rule.fields = rule.source->fields;
      try {
        rule.test = compile_detection(read.body, false, {rule.fields, vars_});
      } catch (const MissingPlaceholder& fault) {
        if (!is_template(read)) throw;
        return diagnostics_.warning(fault.position(),
                                    describe_sigma_fault(read.node, fault) + "; it is left out");
      }
    }
    if (!read.id.empty()) by_reference_[read.id].push_back(rules_.size());
    if (!read.name.empty() && read.name != read.id) by_reference_[read.name].push_back(rules_.size());
    rules_.push_back(std::move(rule));
  }

  /// SigmaHQ keeps the rules that each site must fill in apart, in this folder.
  static bool is_template(const SigmaDocument& document) {
    return ('/' + document.position.source->name()).contains("/rules-placeholder/");
  }

  void apply_filter(const SigmaDocument& filter) {
    const YamlNode& references = required_key(filter.body, "rules", "`filter`");
    const SigmaFields as_written;
    compile_detection(filter.body, true,
                      {as_written, vars_});  // Its faults count even if it applies to nothing.
    std::set<std::size_t> targets;
    if (references.text == "any") {
      for (std::size_t index = 0; index < rules_.size(); ++index) {
        if (rules_[index].test && filter.source.covers(rules_[index].document.source)) targets.insert(index);
      }
      if (targets.empty()) {
        diagnostics_.warning(
            references.position,
            fmt::format("no Sigma rule is for {}, so the filter does nothing", filter.source.name()));
      }
    } else if (references.is_list() && references.items.empty()) {
      throw SigmaFault(references.position, "the filter names no rule; for all of them, write `rules: any`");
    } else {
      for (const YamlNode& reference : list_or_single(references))
        add_filter_targets(filter, reference, targets);
    }
    for (const std::size_t index : targets) {
      SigmaRule& rule = rules_[index];
      const SigmaFields& fields = filter.has_own_taxonomy ? as_written : rule.source->fields;
      std::vector<ExprPtr> tests = conjuncts(rule.test);
      tests.push_back(compile_detection(filter.body, true, {fields, vars_}));
      rule.test = tree::all_of(std::move(tests));
    }
  }

  void add_filter_targets(const SigmaDocument& filter, const YamlNode& reference,
                          std::set<std::size_t>& targets) {
    const std::string name = required_text(reference, "a rule's name or id");
    const auto found = by_reference_.find(name);
    if (found == by_reference_.end())
      return diagnostics_.warning(reference.position,
                                  unknown_rule(name) + ", so the filter does nothing there");
    for (const std::size_t index : found->second) {
      const SigmaDocument& rule = rules_[index].document;
      if (rules_[index].correlation)
        throw SigmaFault(reference.position, "a filter cannot name a correlation; name the rules below it");
      if (filter.source.covers(rule.source)) {
        targets.insert(index);
      } else {
        diagnostics_.warning(reference.position,
                             fmt::format("the filter is for {}, so it does nothing to '{}', which is for {}",
                                         filter.source.name(), rule.title, rule.source.name()));
      }
    }
  }

  static std::string unknown_rule(const std::string& name) {
    return fmt::format("no Sigma rule that is loaded has the `name` or `id` `{}`", name);
  }

  /// Of several rules with one name, that in the file of the reference is meant.
  std::size_t find_rule(const WrittenName& reference) const {
    const auto found = by_reference_.find(reference.value);
    if (found == by_reference_.end()) throw SigmaFault(reference.position, unknown_rule(reference.value));
    const std::vector<std::size_t>& all = found->second;
    if (all.size() == 1) return all.front();
    const auto is_near = [&](std::size_t index) {
      return rules_[index].document.position.source == reference.position.source;
    };
    if (std::ranges::count_if(all, is_near) == 1) return *std::ranges::find_if(all, is_near);
    throw SigmaFault(reference.position,
                     fmt::format("`{}` names the rule at {} and that at {}", reference.value,
                                 to_string(rules_[all[0]].document.position),
                                 to_string(rules_[all[1]].document.position)));
  }

  void link(std::size_t index) {
    SigmaRule& rule = rules_[index];
    const SigmaCorrelation& correlation = *rule.correlation;
    for (const WrittenName& reference : correlation.rules) {
      const std::size_t named = find_rule(reference);
      if (correlation.kind != SigmaCorrelation::Kind::temporal_ordered &&
          std::ranges::contains(rule.steps, named))
        throw SigmaFault(reference.position, "this rule is in the list already");
      rules_[named].uses.push_back({index, rule.steps.size()});
      rule.steps.push_back(named);
    }
    rule.aliases.resize(rule.steps.size());
    for (const SigmaCorrelation::Alias& alias : correlation.aliases) {
      const std::size_t named = find_rule(alias.rule);
      if (!std::ranges::contains(rule.steps, named))
        throw SigmaFault(alias.rule.position,
                         fmt::format("`{}` is not among the correlation's `rules`", alias.rule.value));
      for (std::size_t step = 0; step < rule.steps.size(); ++step) {
        if (rule.steps[step] == named) rule.aliases[step][alias.name] = alias.field;
      }
    }
  }

  /// The correlations in the longest chain from this one down. A circle makes an endless one.
  std::size_t measure_height(std::size_t index, std::size_t depth) {
    const SigmaRule& rule = rules_[index];
    if (!rule.correlation) return 0;
    if (heights_[index] == 0 && depth <= kMaxChain) {
      std::size_t below = 0;
      for (const std::size_t step : rule.steps) below = std::max(below, measure_height(step, depth + 1));
      heights_[index] = below + 1;
    }
    if (heights_[index] == 0 || heights_[index] > kMaxChain) {
      throw SigmaFault(
          rule.document.position,
          fmt::format("correlations name each other in a circle, or more than {} deep", kMaxChain));
    }
    return heights_[index];
  }

  static bool carry(SigmaRule& rule, const std::string& field) {
    const bool is_new = !std::ranges::contains(rule.carried, field);
    if (is_new) rule.carried.push_back(field);
    return is_new;
  }

  static void carry_own_fields(SigmaRule& rule) {
    rule.carried = rule.correlation->group_by;
    if (rule.carried.empty()) rule.carried.emplace_back();
    for (const std::string& field : rule.correlation->fields) carry(rule, field);
  }

  void pass_fields_down(const SigmaRule& rule) {
    for (std::size_t step = 0; step < rule.steps.size(); ++step) {
      SigmaRule& below = rules_[rule.steps[step]];
      if (!below.correlation) continue;
      bool has_more = false;
      for (const std::string& field : rule.carried) has_more |= carry(below, rule.field_in_step(step, field));
      if (has_more) pass_fields_down(below);
    }
  }

  SigmaLogSources& sources_;
  std::span<const NamedDefinition> vars_;
  Diagnostics& diagnostics_;
  std::vector<SigmaRule> rules_;
  std::vector<SigmaDocument> filters_;
  std::map<std::string, std::vector<std::size_t>> by_reference_;
  std::vector<std::size_t> heights_;
  bool has_failed_ = false;
};

}  // namespace

const std::string& SigmaRule::field_in_step(std::size_t step, const std::string& field) const {
  const auto alias = aliases[step].find(field);
  return alias != aliases[step].end() ? alias->second : field;
}

std::vector<SigmaRule> collect_sigma_rules(const std::vector<YamlNode>& documents, SigmaLogSources& sources,
                                           std::span<const NamedDefinition> vars, Diagnostics& diagnostics) {
  return SigmaCollector(sources, vars, diagnostics).collect(documents);
}

}  // namespace weir
