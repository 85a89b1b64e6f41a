#include "sigma/correlation.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/number.h"
#include "sigma/modifiers.h"

namespace weir {
namespace {

using CorrelationKind = SigmaCorrelation::Kind;

CorrelationKind read_correlation_kind(const YamlNode& node) {
  constexpr std::array<std::string_view, 7> kKinds{"event_count",      "value_count", "temporal",
                                                   "temporal_ordered", "value_sum",   "value_avg",
                                                   "value_percentile"};
  const std::string word = required_text(node, "`type`");
  const auto* const found = std::ranges::find(kKinds, word);
  if (found == kKinds.end())
    throw SigmaFault(node.position,
                     fmt::format("unknown correlation type `{}`{}", word, suggestion(word, kKinds)));
  return static_cast<CorrelationKind>(found - kKinds.begin());
}

std::vector<std::string> read_field_names(const YamlNode* node) {
  std::vector<std::string> names;
  if (node == nullptr) return names;
  for (const YamlNode& item : list_or_single(*node)) {
    std::string name = required_text(item, "a field");
    if (!std::ranges::contains(names, name)) names.push_back(std::move(name));
  }
  return names;
}

Duration read_timespan(const YamlNode& node) {
  const Duration timespan = parse_duration(required_text(node, "`timespan`")).value_or(0);
  if (timespan <= 0)
    throw SigmaFault(node.position, "`timespan` must be a duration such as 30s, 5m, 1h or 7d");
  return timespan;
}

Value read_threshold(const YamlEntry& entry) {
  const Value number = entry.value.is_scalar() ? parse_number(entry.value.text) : Value();
  if (number.is_null())
    throw SigmaFault(entry.value.position, fmt::format("`{}` must be a number", entry.key.text));
  return number;
}

bool read_generate(const YamlNode& map) {
  const YamlNode* const node = map.find("generate");
  if (node != nullptr && node->kind != YamlNode::Kind::boolean)
    throw SigmaFault(node->position, "`generate` must be true or false");
  return node != nullptr && node->is_true();
}

void check_condition_fields(const YamlNode& node, const SigmaCorrelation& correlation) {
  const bool needs_field = correlation.kind != CorrelationKind::event_count && !correlation.is_temporal();
  if (needs_field == correlation.fields.empty()) {
    throw SigmaFault(node.position, needs_field
                                        ? "the condition needs `field`"
                                        : "this type of correlation takes no `field`; see value_count");
  }
  if (correlation.fields.size() > 1 && correlation.kind != CorrelationKind::value_count)
    throw SigmaFault(node.position, "only value_count takes several fields");
  if (correlation.percentile.is_null()) return;
  if (correlation.kind != CorrelationKind::value_percentile || to_real(correlation.percentile) < 0 ||
      to_real(correlation.percentile) > 100)
    throw SigmaFault(node.position, "`percentile` is for value_percentile, and goes from 0 to 100");
}

void read_correlation_condition(const YamlNode& node, SigmaCorrelation& correlation) {
  require_keys_among(node, {"gt", "gte", "lt", "lte", "eq", "neq", "field", "percentile"}, "`condition`");
  correlation.fields = read_field_names(node.find("field"));
  for (const YamlEntry& entry : node.entries) {
    if (entry.key.text == "percentile") {
      correlation.percentile = read_threshold(entry);
    } else if (entry.key.text != "field") {
      const Op op = sigma_bound(entry.key.text).value_or(entry.key.text == "eq" ? Op::equal : Op::not_equal);
      correlation.limits.push_back({op, read_threshold(entry)});
    }
  }
  if (correlation.limits.empty())
    throw SigmaFault(node.position, "the condition needs gt, gte, lt, lte, eq or neq");
  check_condition_fields(node, correlation);
  if (correlation.is_temporal() && correlation.limits.size() == 1) {
    const auto& [op, number] = correlation.limits.front();
    const double missing = static_cast<double>(correlation.rules.size()) - to_real(number);
    if (op == Op::greater ? missing == 1 : missing == 0 && (op == Op::equal || op == Op::greater_equal))
      correlation.limits.clear();
  }
}

std::vector<SigmaCorrelation::Alias> read_aliases(const YamlNode* node) {
  std::vector<SigmaCorrelation::Alias> aliases;
  if (node == nullptr || node->is_null()) return aliases;
  if (!node->is_map()) throw SigmaFault(node->position, "`aliases` must be a map");
  for (const auto& [name, fields] : node->entries) {
    if (!fields.is_map())
      throw SigmaFault(fields.position, "an alias must be a map from rules to their fields");
    for (const auto& [rule, field] : fields.entries)
      aliases.push_back(
          {std::string(name.text), {std::string(rule.text), rule.position}, required_text(field, "a field")});
  }
  return aliases;
}

}  // namespace

SigmaCorrelation SigmaCorrelation::read(const SigmaDocument& document) {
  constexpr std::string_view kWhat = "`correlation`";
  const YamlNode& body = document.body;
  require_keys_among(body, {"type", "rules", "group-by", "aliases", "timespan", "condition", "generate"},
                     kWhat);
  SigmaCorrelation correlation{.kind = read_correlation_kind(required_key(body, "type", kWhat)),
                               .group_by = read_field_names(body.find("group-by")),
                               .aliases = read_aliases(body.find("aliases")),
                               .timespan = read_timespan(required_key(body, "timespan", kWhat)),
                               .generate = read_generate(body) || read_generate(document.node)};
  const YamlNode& rules = required_key(body, "rules", kWhat);
  for (const YamlNode& rule : list_or_single(rules))
    correlation.rules.push_back({required_text(rule, "a rule's name or id"), rule.position});
  if (correlation.rules.empty() || correlation.rules.size() > kMaxRules)
    throw SigmaFault(rules.position, fmt::format("a correlation takes from 1 to {} rules", kMaxRules));
  if (correlation.is_temporal() && correlation.rules.size() == 1) correlation.kind = Kind::temporal;
  if (!correlation.is_temporal() || body.find("condition") != nullptr)
    read_correlation_condition(required_key(body, "condition", kWhat), correlation);
  return correlation;
}

bool SigmaCorrelation::can_fire() const {
  if (kind > Kind::temporal_ordered) return true;
  double least = 1;
  double most = is_temporal() ? static_cast<double>(rules.size()) : HUGE_VAL;
  for (const auto& [op, value] : limits) {
    const double number = to_real(value);
    if (op == Op::greater) least = std::max(least, std::floor(number) + 1);
    if (op == Op::greater_equal || op == Op::equal) least = std::max(least, std::ceil(number));
    if (op == Op::less) most = std::min(most, std::ceil(number) - 1);
    if (op == Op::less_equal || op == Op::equal) most = std::min(most, std::floor(number));
  }
  return least <= most;
}

}  // namespace weir
