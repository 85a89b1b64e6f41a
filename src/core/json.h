#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/value.h"

namespace weir {

/// Appends a value as JSON: times as RFC 3339 in UTC, durations as seconds.
void write_json(const Value& value, std::string& out);
/// Appends text as a JSON string. Bytes that are not UTF-8 become U+FFFD.
void write_json_text(std::string_view text, std::string& out);
/// Appends a value as a `message` shows it: text and times without quotes, all else as JSON.
void write_plain(const Value& value, std::string& out);

/// Lists and maps nest fewer levels than this.
inline constexpr std::size_t kMaxNesting = 1024;

/// Any one valid JSON document. An integer beyond 64 bits becomes its text, a lone surrogate U+FFFD, and
/// of a repeated key the later counts. The result does not point into `text`.
std::optional<Value> parse_json(std::string_view text, Arena& arena);

/// The text of a value as `write_plain` gives it, in the arena unless it is text already.
Value to_text(const Value& value, Arena& arena);

/// A map of members whose keys are text. Of a repeated key the later stays. It points into `members`.
Value make_map(std::span<Member> members);

/// Whether it is a map, or json that acts as one.
inline bool is_object(const Value& value) { return value.kind() >= Value::Kind::map; }

/// The map that a json value stands for. Any other value is returned as it is.
Value expand(const Value& value, Arena& arena);

/// The keys of a map or json value.
std::span<const Value> keys_of(const Value& object, Arena& arena);

}  // namespace weir
