#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/number.h"
#include "core/time_text.h"
#include "rules/yaml.h"

namespace weir {
namespace {

using Kind = YamlNode::Kind;

std::string_view description_of(const YamlNode& node) {
  constexpr std::array<std::string_view, 7> kKinds{"null", "a boolean", "a number", "a fraction",
                                                   "text", "a list",    "a map"};
  return node.is_blank() ? "empty" : kKinds.at(static_cast<std::size_t>(node.kind));
}

std::string in_quotes(std::string_view key) { return fmt::format("`{}`", key); }

/// Nothing if it is beyond 64 bits.
std::optional<Value> integer_value(std::string_view text) {
  const int base = text.starts_with("0x") ? 16 : text.starts_with("0o") ? 8 : 10;
  text.remove_prefix(base != 10 ? 2 : text.starts_with('+') ? 1 : 0);

  if (std::int64_t small = 0; parse_fully(text, small, base)) return Value::of_integer(small);
  if (std::uint64_t large = 0; parse_fully(text, large, base)) return Value::of_unsigned(large);
  return std::nullopt;
}

Value real_value(const YamlNode& node, Diagnostics& diagnostics) {
  if (const Value number = parse_number(node.text); !number.is_null()) return number;
  diagnostics.error(node.position,
                    "YAML reads this as a number, and it is out of range; if it is text, put it in quotes");
  return {};
}

Value text_value(const YamlNode& node, Arena& arena) { return copy(Value::of_text(node.text), arena); }

}  // namespace

const YamlNode* YamlNode::find(std::string_view key) const {
  for (const YamlEntry& entry : entries) {
    if (entry.key.text == key) return &entry.value;
  }
  return nullptr;
}

void report_expected(const YamlNode& node, std::string_view what, std::string_view expected,
                     Diagnostics& diagnostics) {
  if (node.is_invalid()) return;
  diagnostics.error(node.position,
                    fmt::format("{} must be {}, not {}", what, expected, description_of(node)));
}

std::optional<std::string> read_text(const YamlNode& node, std::string_view what, Diagnostics& diagnostics) {
  if (node.is_scalar() && !node.is_null()) return std::string(node.text);
  report_expected(node, what, "text", diagnostics);
  return std::nullopt;
}

std::optional<bool> read_bool(const YamlNode& node, std::string_view what, Diagnostics& diagnostics) {
  if (node.kind == Kind::boolean) return node.is_true();
  report_expected(node, what, "true or false", diagnostics);
  return std::nullopt;
}

std::optional<std::int64_t> read_integer(const YamlNode& node, std::string_view what, std::int64_t least,
                                         std::int64_t most, Diagnostics& diagnostics) {
  if (node.kind != Kind::integer) {
    report_expected(node, what, "a whole number", diagnostics);
    return std::nullopt;
  }
  const std::optional<Value> value = integer_value(node.text);
  if (value && value->kind() == Value::Kind::integer && value->integer() >= least &&
      value->integer() <= most) {
    return value->integer();
  }
  diagnostics.error(node.position, fmt::format("{} must be from {} to {}", what, least, most));
  return std::nullopt;
}

std::optional<Duration> read_duration(const YamlNode& node, std::string_view what, Diagnostics& diagnostics) {
  if (node.is_invalid()) return std::nullopt;
  if (node.text == "0") return 0;
  if (const std::optional<Duration> duration = parse_duration(node.text)) return duration;
  diagnostics.error(
      node.position,
      fmt::format(
          "{} must be a duration with a unit, such as 250ms, 30s, 5m, 1h30m or 7d, and under 292 years",
          what));
  return std::nullopt;
}

std::optional<std::size_t> read_choice(const YamlNode& node, std::string_view what,
                                       std::span<const std::string_view> choices, Diagnostics& diagnostics) {
  if (node.is_invalid()) return std::nullopt;
  if (const auto found = std::ranges::find(choices, node.text); found != choices.end()) {
    return static_cast<std::size_t>(found - choices.begin());
  }
  diagnostics.error(node.position, fmt::format("{} must be one of: {}", what, fmt::join(choices, ", ")));
  return std::nullopt;
}

std::span<const YamlEntry> read_entries(const YamlNode& node, std::string_view what,
                                        Diagnostics& diagnostics) {
  if (node.is_map() || node.is_null()) return node.entries;
  const bool lacks_space = node.style == YamlNode::Style::plain && node.text.contains(':');
  report_expected(
      node, what,
      lacks_space ? "a map (`key: value`, with a plain space after the `:`)" : "a map (`key: value`)",
      diagnostics);
  return {};
}

std::span<const YamlNode> list_or_single(const YamlNode& node) {
  return node.is_list() || node.is_null() ? node.items : std::span(&node, 1);
}

Value read_value(const YamlNode& node, Arena& arena, Diagnostics& diagnostics) {
  switch (node.kind) {
    case Kind::null:
    case Kind::invalid:
      return {};
    case Kind::boolean:
      return Value::of_bool(node.is_true());
    case Kind::integer:
      if (const std::optional<Value> integer = integer_value(node.text)) return *integer;
      return text_value(node, arena);
    case Kind::real:
      return real_value(node, diagnostics);
    case Kind::text:
      return text_value(node, arena);
    case Kind::list: {
      const std::span items(arena.allocate<Value>(node.items.size()), node.items.size());
      for (std::size_t i = 0; i < items.size(); ++i) items[i] = read_value(node.items[i], arena, diagnostics);
      return Value::of_list(items);
    }
    case Kind::map: {
      const std::span members(arena.allocate<Member>(node.entries.size()), node.entries.size());
      for (std::size_t i = 0; i < members.size(); ++i) {
        const YamlEntry& entry = node.entries[i];
        members[i] = {text_value(entry.key, arena), read_value(entry.value, arena, diagnostics)};
      }
      return Value::of_map(members);
    }
  }
  return {};
}

YamlMap::YamlMap(const YamlNode& node, std::string_view what, std::span<const std::string_view> keys,
                 Diagnostics& diagnostics)
    : node_(&node), what_(what), diagnostics_(&diagnostics), sound_(node.is_map() || node.is_null()) {
  for (const YamlEntry& entry : read_entries(node, what, diagnostics)) {
    if (std::ranges::contains(keys, entry.key.text)) continue;
    sound_ = false;
    diagnostics.error(entry.key.position, fmt::format("unknown key `{}` in {}{}", entry.key.text, what,
                                                      suggestion(entry.key.text, keys)));
  }
}

const YamlNode* YamlMap::require(std::string_view key) const {
  const YamlNode* value = find(key);
  if (value == nullptr && sound_)
    diagnostics_->error(node_->position, fmt::format("{} needs `{}`", what_, key));
  return value;
}

SourcePosition YamlMap::position_of(std::string_view key) const {
  for (const YamlEntry& entry : node_->entries) {
    if (entry.key.text == key) return entry.key.position;
  }
  return node_->position;
}

std::optional<std::string> YamlMap::text(std::string_view key) const {
  const YamlNode* value = find(key);
  return value != nullptr ? read_text(*value, in_quotes(key), *diagnostics_) : std::nullopt;
}

std::optional<bool> YamlMap::boolean(std::string_view key) const {
  const YamlNode* value = find(key);
  return value != nullptr ? read_bool(*value, in_quotes(key), *diagnostics_) : std::nullopt;
}

std::optional<std::int64_t> YamlMap::integer(std::string_view key, std::int64_t least,
                                             std::int64_t most) const {
  const YamlNode* value = find(key);
  return value != nullptr ? read_integer(*value, in_quotes(key), least, most, *diagnostics_) : std::nullopt;
}

std::optional<Duration> YamlMap::duration(std::string_view key) const {
  const YamlNode* value = find(key);
  return value != nullptr ? read_duration(*value, in_quotes(key), *diagnostics_) : std::nullopt;
}

std::span<const YamlEntry> YamlMap::entries(std::string_view key) const {
  const YamlNode* value = find(key);
  return value != nullptr ? read_entries(*value, in_quotes(key), *diagnostics_)
                          : std::span<const YamlEntry>{};
}

std::span<const YamlNode> YamlMap::list(std::string_view key) const {
  const YamlNode* value = find(key);
  return value != nullptr ? list_or_single(*value) : std::span<const YamlNode>{};
}

}  // namespace weir
