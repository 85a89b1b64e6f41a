#include "cli/why_tally.h"

#include <algorithm>

#include "core/equality.h"
#include "core/field.h"
#include "core/json.h"
#include "io/lines.h"

namespace weir {

MatchTally::MatchTally(const std::vector<std::optional<WhyProbe>>& probes, bool is_state_rule)
    : probes_(probes), is_state_rule_(is_state_rule), matches_(probes.size()) {
  for (std::size_t i = 0; i < probes.size(); ++i) {
    if (probes[i]) probe_of_rule_[probes[i]->rule] = i;
  }
}

void MatchTally::add(std::string_view records) {
  while (!records.empty()) {
    const std::string_view line = take_line(records);
    arena_.reset();
    const Value record = parse_json(line, arena_).value_or(Value());
    const Value rule = lookup(record, "rule", arena_);
    const auto found = rule.is_text() ? probe_of_rule_.find(std::string(rule.text())) : probe_of_rule_.end();
    if (found == probe_of_rule_.end()) continue;
    const std::size_t probe = found->second;
    const Value data = lookup(record, "data", arena_);
    if (probe > 0) leave(probe - 1, data);
    if (probe + 1 < probes_.size()) {
      arrive(probe, data, line);
    } else {
      ++matches_[probe].reached;
    }
  }
}

void MatchTally::leave(std::size_t probe, const Value& data) {
  if (!probes_[probe]) return;
  Matches& matches = matches_[probe];
  const auto found = matches.behind.find(identify(probe, data));
  if (found == matches.behind.end() || found->second == 0) return;
  if (--found->second != 0) return;
  matches.examples.erase(found->first);
  if (!is_state_rule_) matches.behind.erase(found);
}

void MatchTally::arrive(std::size_t probe, const Value& data, std::string_view record) {
  constexpr std::size_t kMaxCandidates = 10'000;
  Matches& matches = matches_[probe];
  const std::uint64_t identity = identify(probe, data);
  const auto [found, is_new] = matches.behind.try_emplace(identity, 0);
  if (is_new || !is_state_rule_) {
    ++matches.reached;
    ++found->second;
  }
  if (const auto example = matches.examples.find(identity); example != matches.examples.end()) {
    example->second.record = record;
  } else if (found->second != 0 && matches.examples.size() < kMaxCandidates) {
    matches.examples[identity] = {matches.reached, std::string(record)};
  }
}

std::uint64_t MatchTally::identify(std::size_t probe, const Value& data) {
  std::vector<Value> parts;
  for (const std::string& key : probes_[probe]->identity) parts.push_back(lookup(data, key, arena_));
  return hash_key(parts.data(), parts.size());
}

MatchTally::Stage MatchTally::stage(std::size_t probe) const {
  constexpr std::size_t kExamples = 3;
  const Matches& matches = matches_[probe];
  Stage stage{.reached = matches.reached};
  for (const auto& [identity, count] : matches.behind) stage.stopped += count;
  std::vector<const Example*> examples;
  for (const auto& [identity, example] : matches.examples) examples.push_back(&example);
  std::ranges::sort(examples, {},
                    [](const Example* example) { return std::tie(example->order, example->record); });
  examples.resize(std::min(examples.size(), kExamples));
  for (const Example* example : examples) stage.examples.push_back(example->record);
  return stage;
}

}  // namespace weir
