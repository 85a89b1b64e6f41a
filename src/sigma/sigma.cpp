#include "sigma/sigma.h"

#include <fmt/format.h>

#include <algorithm>

#include "rules/keys.h"
#include "rules/load_rule.h"
#include "sigma/rule_writer.h"

namespace weir {
namespace {

/// What the `sigma` keys of the rule files say.
struct SigmaSettings {
  WrittenName mapping;
  std::vector<WrittenName> skip;
};

SigmaSettings read_sigma_settings(const std::vector<YamlNode>& nodes, Diagnostics& diagnostics) {
  SigmaSettings settings;
  for (const YamlNode& node : nodes) {
    const YamlMap map(node, "`sigma`", keys::kSigma, diagnostics);
    for (const YamlNode& rule : map.list("skip"))
      settings.skip.push_back(load_name(rule, "a rule to skip", diagnostics));
    const YamlNode* const written = map.find("mapping");
    if (written == nullptr) continue;
    const std::filesystem::path folder = std::filesystem::path(node.position.source->name()).parent_path();
    const std::string name =
        locate_sigma_mapping(load_name(*written, "`mapping`", diagnostics).value, folder);
    if (settings.mapping.value.empty()) {
      settings.mapping = {name, written->position};
    } else if (std::filesystem::path(name).lexically_normal() !=
               std::filesystem::path(settings.mapping.value).lexically_normal()) {
      diagnostics.error(written->position,
                        fmt::format("a rule set has one Sigma mapping, and {} gives another",
                                    to_string(settings.mapping.position)));
    }
  }
  return settings;
}

/// Whether the value of one of the keys is among the names, which then goes into `found`.
bool is_called(const YamlNode& document, std::initializer_list<std::string_view> keys,
               const std::set<std::string_view>& names, std::set<std::string_view>& found) {
  bool is_among = false;
  for (const std::string_view key : keys) {
    const YamlNode* const value = document.find(key);
    if (value == nullptr || !names.contains(value->text)) continue;
    found.insert(value->text);
    is_among = true;
  }
  return is_among;
}

std::vector<YamlNode> without_skipped(std::vector<YamlNode> documents, const std::vector<WrittenName>& skip,
                                      Diagnostics& diagnostics) {
  std::set<std::string_view> names;
  for (const WrittenName& rule : skip) names.insert(rule.value);
  std::set<std::string_view> found;
  std::erase_if(documents,
                [&](const YamlNode& node) { return is_called(node, {"id", "name", "title"}, names, found); });
  for (const WrittenName& rule : skip) {
    if (!found.contains(rule.value))
      diagnostics.warning(rule.position, "no Sigma rule has this `id`, `name` or `title`");
  }
  return documents;
}

/// A retired rule stays if a correlation in use names it.
std::vector<YamlNode> without_retired(std::vector<YamlNode> documents, Diagnostics& diagnostics) {
  std::set<std::string_view> named;
  for (const YamlNode& document : documents) {
    const YamlNode* const correlation =
        is_retired_sigma_rule(document) ? nullptr : document.find("correlation");
    const YamlNode* const rules = correlation != nullptr ? correlation->find("rules") : nullptr;
    if (rules == nullptr) continue;
    for (const YamlNode& rule : list_or_single(*rules)) named.insert(rule.text);
  }
  std::set<std::string_view> found;
  const auto is_left_out = [&](const YamlNode& node) {
    return is_retired_sigma_rule(node) && !is_called(node, {"id", "name"}, named, found);
  };
  const auto first = std::ranges::find_if(documents, is_left_out);
  if (first == documents.end()) return documents;
  const SourcePosition position = first->find("status")->position;
  diagnostics.warning(
      position,
      fmt::format("Sigma rules that are deprecated or unsupported are left out: this one and {} more",
                  std::erase_if(documents, is_left_out) - 1));
  return documents;
}

void warn_about_unknown_sources(const std::vector<SigmaRule>& rules, const SigmaMapping& mapping,
                                Diagnostics& diagnostics) {
  constexpr std::size_t kMostNamed = 5;
  const auto is_idle = [](const SigmaRule& rule) { return rule.source != nullptr && !rule.source->where; };
  const auto first = std::ranges::find_if(rules, is_idle);
  if (first == rules.end()) return;
  std::map<std::string, int> counts;
  for (const SigmaRule& rule : rules) {
    if (is_idle(rule)) ++counts[rule.document.source.name()];
  }
  std::vector<std::pair<std::string, int>> sources(counts.begin(), counts.end());
  std::ranges::stable_sort(sources, std::greater(), &std::pair<std::string, int>::second);
  std::vector<std::string> named;
  for (std::size_t i = 0; i < std::min(sources.size(), kMostNamed); ++i)
    named.push_back(fmt::format("{} for {}", sources[i].second, sources[i].first));
  diagnostics.warning(
      first->document.position,
      fmt::format("the mapping `{}` does not know the log source of {} of the Sigma rules, which so "
                  "never fire ({}{}); for other logs, choose another with --sigma-mapping",
                  mapping.name, std::ranges::count_if(rules, is_idle), fmt::join(named, ", "),
                  sources.size() > kMostNamed ? ", ..." : ""));
}

/// Gives a rule set with no `time` the mapping's, if that has one for these rules.
void lend_time(const SigmaMapping& mapping, const std::vector<SigmaRule>& rules, RuleSetDefinition& set) {
  const bool correlates =
      std::ranges::any_of(rules, [](const SigmaRule& rule) { return rule.correlation.has_value(); });
  set.time = mapping.time || !correlates ? mapping.time : mapping.correlation_time;
  if (!set.time) return;
  for (TypeDefinition& type : set.types) type.borrows_time = !type.is_sigma && !type.time;
}

}  // namespace

void add_sigma_rules(RuleSetDefinition& set, RuleSource& source, Diagnostics& diagnostics) {
  const SigmaSettings settings = read_sigma_settings(set.sigma_settings, diagnostics);
  const auto given = source.settings.find(kSigmaMappingSetting);
  WrittenName chosen = given == source.settings.end() ? settings.mapping : WrittenName{given->second};
  if (chosen.value.empty() && set.sigma_documents.empty()) return;
  if (chosen.value.empty()) chosen.value = "evtx";
  const bool is_one_file = set.files.size() == 1;
  const std::size_t errors = diagnostics.error_count();
  const std::optional<SigmaMapping> mapping =
      load_sigma_mapping(chosen.value, chosen.position, source, set.files, diagnostics);
  if (mapping) {
    std::vector<YamlNode> documents = without_skipped(set.sigma_documents, settings.skip, diagnostics);
    if (!is_one_file) documents = without_retired(std::move(documents), diagnostics);
    SigmaLogSources sources(*mapping, set, diagnostics);
    const std::vector<SigmaRule> rules = collect_sigma_rules(documents, sources, set.vars, diagnostics);
    if (!rules.empty()) {
      if (!set.time) lend_time(*mapping, rules, set);
      warn_about_unknown_sources(rules, *mapping, diagnostics);
      write_sigma_rules(rules, sources, set);
    }
  }
  if (diagnostics.error_count() != errors) set.damaged = true;
}

}  // namespace weir
