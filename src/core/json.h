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

/// Any one valid JSON document. An integer beyond 64 bits becomes its text, a lone surrogate U+FFFD, and
/// of a repeated key the later counts.
std::optional<Value> parse_json(std::string_view text, Arena& arena);

/// The map that a json value stands for. Any other value is returned as it is.
Value expand(const Value& value, Arena& arena);

}  // namespace weir
