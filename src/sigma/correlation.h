#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sigma/document.h"

namespace weir {

/// The `correlation` of a document as it was written.
struct SigmaCorrelation {
  static constexpr std::size_t kMaxRules = RuleDefinition::kMaxConditions;

  enum class Kind : std::uint8_t {
    event_count,
    value_count,
    temporal,
    temporal_ordered,
    value_sum,
    value_avg,
    value_percentile
  };
  struct Limit {
    Op op = Op::equal;
    Value number;
  };
  struct Alias {
    std::string name;
    WrittenName rule;
    std::string field;
  };

  Kind kind = Kind::event_count;
  std::vector<WrittenName> rules;
  std::vector<std::string> group_by;
  std::vector<Alias> aliases;
  Duration timespan = 0;
  std::vector<Limit> limits;        ///< Empty if a temporal correlation needs all its rules.
  std::vector<std::string> fields;  ///< Of the condition.
  Value percentile;
  bool generate = false;

  /// Throws SigmaFault.
  static SigmaCorrelation read(const SigmaDocument& document);
  /// False if its limits allow no count that a group can have.
  bool can_fire() const;
  bool is_temporal() const { return kind == Kind::temporal || kind == Kind::temporal_ordered; }
};

}  // namespace weir
