#include "kafka/key_check.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/rule_error.h"
#include "compiler/units.h"
#include "kafka/partitioning.h"

namespace weir {
namespace {

constexpr std::string_view kHowToRekey =
    R"(To re-key, have a rule here emit each event that it reads to another topic:
    then: [{{emit: {{event: e}}, to: [rekeyed]}}]
    sinks: {{rekeyed: {{type: kafka, topic: by-{1}, value: data.event, key: data.event.{0}}}}}
  and move the rule to a configuration, with a group of its own, that reads that topic:
    sources: {{rekeyed: {{type: kafka, topic: by-{1}, key: {0}}}}})";

class KeyChecker {
 public:
  KeyChecker(std::span<const SourceConfig> sources, const CheckedRules& rules)
      : sources_(sources), rules_(rules), input_(rules.types.size()), carriers_(rules.types.size()) {}

  std::vector<Diagnostic> run() && {
    check_company();
    place_types();
    if (!errors_.empty()) return std::move(errors_);
    const Partitioning partitioning(rules_, input_);
    for (RuleId id = 0; id < rules_.rules.size(); ++id) {
      const std::string problem = problem_with(id, partitioning);
      if (!problem.empty()) errors_.push_back(error_in_rule(rules_.rules[id], problem));
    }
    return std::move(errors_);
  }

 private:
  void report(const KafkaSourceOptions& source, std::string message) {
    errors_.push_back(source.place);
    errors_.back().message = std::move(message);
  }

  void check_company() {
    const KafkaSourceOptions& first = *std::ranges::find_if(sources_, [](const SourceConfig& source) {
                                         return source.kafka.has_value();
                                       })->kafka;
    std::set<std::string> topics;
    for (const SourceConfig& source : sources_) {
      if (source.open) {
        report(first,
               fmt::format("a kafka source cannot go with source '{}', whose objects would belong to no "
                           "partition; have another weir take them in and write them to a topic",
                           source.name));
      }
      if (!source.kafka) continue;
      if (!topics.insert(source.kafka->topic).second)
        report(*source.kafka, "another source reads this topic");
      if (!source.kafka->is_broadcast) keyed_.push_back(&*source.kafka);
    }
    if (keyed_.empty())
      report(first, "a broadcast topic needs a kafka source beside it that is not broadcast");
  }

  void place_types() {
    for (const KafkaSourceOptions* source : keyed_) {
      for (const std::string& name : source->types) {
        if (const std::optional<TypeId> type = type_named(rules_, name); type && rules_.types[*type].where) {
          carriers_[*type].push_back(source);
        } else {
          report(*source, fmt::format("'types' has '{}', which is no type with a 'where'", name));
        }
      }
    }
    for (TypeId type = 0; type < input_.size(); ++type) {
      if (rules_.types[type].where) place_in_topics(type);
    }
    for (const SourceConfig& source : sources_) {
      if (source.table) share(source.table->entity);
      if (source.kafka && source.kafka->is_broadcast && !share(source.kafka->entity))
        report(*source.kafka, "'entity' must name a type that has a 'key' and that no rule derives");
    }
  }

  bool share(std::string_view entity) {
    const std::optional<TypeId> type = type_named(rules_, entity);
    if (!type || !rules_.types[*type].is_entity || rules_.types[*type].stratum) return false;
    input_[*type] = {Whereabouts::Kind::everywhere};
    return true;
  }

  void place_in_topics(TypeId id) {
    std::vector<const KafkaSourceOptions*>& carriers = carriers_[id];
    if (carriers.empty()) {
      std::ranges::copy_if(keyed_, std::back_inserter(carriers),
                           [](const KafkaSourceOptions* source) { return source->types.empty(); });
    }
    if (carriers.empty()) carriers = keyed_;
    input_[id].kind = Whereabouts::Kind::divided;
    if (carriers.empty()) return;
    const std::string& key = carriers.front()->key;
    const Type& type = rules_.types[id];
    // Otherwise two units could each have a version of one entity.
    const bool stays = !type.is_entity || std::ranges::contains(type.key, key, &Field::path);
    if (!key.empty() && stays && has_one_key(id)) input_[id].keys = {key};
  }

  bool has_one_key(TypeId type) const {
    const auto& carriers = carriers_[type];
    return std::ranges::adjacent_find(carriers, std::not_equal_to{}, &KafkaSourceOptions::key) ==
           carriers.end();
  }

  std::string how_divided(TypeId id, const Whereabouts& whereabouts) const {
    const std::string& name = rules_.types[id].name;
    if (!whereabouts.keys.empty())
      return fmt::format("'{}' is partitioned by `{}`", name, fmt::join(whereabouts.keys, "` and `"));
    if (carriers_[id].empty() || !input_[id].keys.empty())
      return fmt::format("rules write '{}' under no key of their own partition", name);
    if (!has_one_key(id))
      return fmt::format("'{}' may come from topics with different keys (give each source its 'types')",
                         name);
    const KafkaSourceOptions& source = *carriers_[id].front();
    if (source.key.empty()) return fmt::format("the source of topic '{}' names no 'key'", source.topic);
    return fmt::format(
        "topic '{}' is keyed by `{}`, which is not in the key of '{}' (reference data belongs "
        "in a broadcast topic)",
        source.topic, source.key, name);
  }

  std::string wrong_key(RuleId id, const Partitioning& partitioning) const {
    if (const std::string& obstacle = partitioning.obstacle(id); !obstacle.empty()) {
      return fmt::format("cannot be divided among partitions: {}. Give all its events one constant key. ",
                         obstacle) +
             fmt::format(kHowToRekey, "KEY", "key");
    }
    std::set<std::string> divisions;
    for_each_type_read(rules_.rules[id], [&](TypeId type) {
      const Whereabouts& whereabouts = partitioning.whereabouts(type);
      if (whereabouts.kind == Whereabouts::Kind::divided) divisions.insert(how_divided(type, whereabouts));
    });
    const std::string key = partitioning.better_key(id);
    return fmt::format("needs its facts partitioned by {}, but {}. ",
                       key.empty() ? "one value that all its conditions share" : "`" + key + "`",
                       fmt::join(divisions, ", and ")) +
           fmt::format(kHowToRekey, key.empty() ? "KEY" : key, key.empty() ? "key" : key);
  }

  std::string problem_with(RuleId id, const Partitioning& partitioning) const {
    switch (partitioning.judge(id)) {
      case Partitioning::Verdict::needs_another_key:
        return wrong_key(id, partitioning);
      case Partitioning::Verdict::fires_everywhere:
        return "would fire in every partition, as it can hold without a fact from a keyed topic; have it "
               "match one, or read its entities from a topic that is keyed and not broadcast";
      case Partitioning::Verdict::writes_broadcast:
        return "writes a type that every partition has a copy of, and would change only one copy; emit the "
               "change to the broadcast topic instead";
      case Partitioning::Verdict::fits:
        break;
    }
    return {};
  }

  std::span<const SourceConfig> sources_;
  const CheckedRules& rules_;
  std::vector<const KafkaSourceOptions*> keyed_;
  std::vector<Whereabouts> input_;                                ///< By type.
  std::vector<std::vector<const KafkaSourceOptions*>> carriers_;  ///< By type: the topics that may have it.
  std::vector<Diagnostic> errors_;
};

}  // namespace

bool reads_kafka(std::span<const SourceConfig> sources) {
  return std::ranges::any_of(sources, [](const SourceConfig& source) { return source.kafka.has_value(); });
}

std::vector<Diagnostic> check_kafka_keys(std::span<const SourceConfig> sources, const Rules& rules) {
  if (!reads_kafka(sources)) return {};
  return KeyChecker(sources, rules.checked()).run();
}

}  // namespace weir
