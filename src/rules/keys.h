#pragma once

#include <array>
#include <span>
#include <string_view>

// Every key and keyword of a rule file. A test holds docs/schema/rules.json to these lists.

namespace weir::keys {

template <class... Words>
constexpr auto list(Words... words) {
  return std::array{std::string_view(words)...};
}
using List = std::span<const std::string_view>;

inline constexpr auto kFile = list("time", "vars", "types", "rules", "sigma", "tests");
inline constexpr auto kSigma = list("mapping", "skip");
inline constexpr auto kSigmaMapping = list("extends", "time", "correlation_time", "fields", "otherwise",
                                           "logsources", "unlabelled", "bare_guids", "omits_empty");
/// What a Sigma document has one of, in the order of SigmaDocument::Kind.
inline constexpr auto kSigmaBodies = list("detection", "correlation", "filter");
inline constexpr auto kTime = list("field", "format", "zone");
inline constexpr auto kType = list("where", "time", "key", "delete", "ttl", "fields");
/// In the order of FieldType.
inline constexpr auto kFieldTypes = list("any", "string", "int", "number", "bool", "time", "list");
inline constexpr auto kRule =
    list("name", "when", "then", "clear", "labels", "salience", "within", "group", "for", "fire", "suppress");
inline constexpr auto kFireModes = list("once", "each_update");
inline constexpr auto kSuppress = list("by", "for");
inline constexpr auto kBoundary = list("match", "where");

// The first key of a condition or an action says which kind it is.

inline constexpr auto kMatch = list("match", "where", "as", "last", "since", "next", "until", "nearest");
inline constexpr auto kExists = list("exists", "where", "last", "since", "next", "until");
inline constexpr auto kNot = list("not", "where", "last", "since", "next", "until");
inline constexpr auto kAggregate = list("aggregate", "where", "as", "by", "compute", "last", "since", "next",
                                        "until", "nearest", "every", "current");
inline constexpr auto kTest = list("test");
inline constexpr auto kLet = list("let");
inline constexpr auto kEach = list("each", "as");
/// In the order of ConditionKind.
inline constexpr std::array<List, 7> kConditions{kMatch, kExists, kNot, kAggregate, kTest, kLet, kEach};

inline constexpr auto kEmit = list("emit", "message", "to");
inline constexpr auto kInsert = list("insert", "set");
inline constexpr auto kUpdate = list("update", "set");
inline constexpr auto kDelete = list("delete");
inline constexpr auto kDerive = list("derive", "set");
/// In the order of ActionKind.
inline constexpr std::array<List, 5> kActions{kEmit, kInsert, kUpdate, kDelete, kDerive};

}  // namespace weir::keys
