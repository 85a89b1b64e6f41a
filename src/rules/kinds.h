#pragma once

#include <cstdint>

// What a rule's definition and its checked form have in common.

namespace weir {

enum class ConditionKind : std::uint8_t { match, exists, absent, aggregate, test, let, each };
enum class ActionKind : std::uint8_t { emit, insert, update, remove, derive };

constexpr bool reads_facts(ConditionKind kind) { return kind <= ConditionKind::aggregate; }

}  // namespace weir
