#include "pipeline/generation.h"

#include <absl/container/flat_hash_map.h>

namespace weir {
namespace {

std::unique_ptr<const Inheritance> inherit(const Rules& rules, std::optional<Predecessor> predecessor) {
  if (!predecessor) predecessor.emplace(rules);
  return std::make_unique<Inheritance>(predecessor->rules.checked(), std::move(predecessor->memories),
                                       rules.checked());
}

}  // namespace

Generation::Generation(Rules compiled, std::optional<Predecessor> predecessor, const EngineOptions& options,
                       Output& output)
    : rules(std::move(compiled)),
      earlier_rules(predecessor ? std::optional(predecessor->rules) : std::nullopt),
      inheritance(options.keeps_state ? inherit(rules, std::move(predecessor)) : nullptr),
      network(inheritance ? inheritance->network() : rules.network()),
      publisher(network, options.id_space, output),
      stages(network, options),
      sequencer(network, options) {
  for (const Rule& rule : network.rules.rules) counted_before_.rules.push_back({.name = rule.name});
}

Predecessor Generation::as_predecessor() const {
  Predecessor predecessor{rules};
  for (const CatalogEntry& entry : inheritance->catalog()) {
    if (entry.is_saved) predecessor.memories.push_back(entry.outline);
  }
  return predecessor;
}

void Generation::continue_counting(Statistics earlier) {
  absl::flat_hash_map<std::string_view, const RuleStatistics*> by_name;
  for (const RuleStatistics& rule : earlier.rules) by_name[rule.name] = &rule;
  for (RuleStatistics& rule : counted_before_.rules) {
    if (const RuleStatistics* const before = by_name[rule.name]) rule = *before;
    rule.open_waits = rule.state_bytes = 0;
  }
  counted_before_.stale_writes = earlier.stale_writes;
  counted_before_.refused_keys = earlier.refused_keys;
  sequencer.continue_counting(std::move(earlier.sources));
}

Statistics Generation::statistics() const {
  Statistics statistics = counted_before_;
  stages.add_statistics(statistics);
  sequencer.add_statistics(statistics);
  return statistics;
}

}  // namespace weir
