#include <absl/time/time.h>

#include <algorithm>

#include "core/byte_mask.h"
#include "core/json.h"
#include "core/number.h"
#include "core/time_text.h"
#include "core/unicode.h"
#include "expr/functions.h"
#include "expr/literal_set.h"

// Functions for a field whose shape is not known. No value of the field is an error to them.

namespace weir {
namespace {

/// Null if there are none.
Value list_in_arena(const std::vector<Value>& values, Arena& arena) {
  return values.empty() ? Value() : Value::of_list(arena.copy_of(values));
}

template <class Convert>
void add_converted(const Value& value, const Convert& convert, std::vector<Value>& found) {
  if (value.is_list()) {
    for (const Value& item : value.list()) add_converted(item, convert, found);
  } else if (const Value result = value.is_null() ? value : convert(value); !result.is_null()) {
    found.push_back(result);
  }
}

/// Of a list, the results for its elements that are not null.
template <class Convert>
Value convert_each(const Value& value, Arena& arena, const Convert& convert) {
  if (!value.is_list()) return convert(value);
  std::vector<Value> found;
  add_converted(value, convert, found);
  return list_in_arena(found, arena);
}

/// Valid JSON with its \u escapes written out, so that only a backslash and one more byte can hide a
/// character.
std::string_view with_unicode_written_out(std::string_view json, Arena& arena) {
  constexpr std::size_t kEscapeBytes = 6;
  if (!has_text(json, "\\u")) return json;
  char* const start = arena.allocate<char>(json.size());
  char* out = start;
  for (auto escape = json.find('\\'); escape != std::string_view::npos; escape = json.find('\\')) {
    std::size_t end = escape;
    while (json.substr(end).starts_with("\\u")) end += kEscapeBytes;
    const std::size_t kept = end == escape ? escape + 2 : escape;
    out += json.copy(out, kept);
    if (end != escape) {
      const std::string quoted = '"' + std::string(json.substr(escape, end - escape)) + '"';
      const Value characters = parse_json(quoted, arena).value();
      out += characters.text().copy(out, end - escape);
    }
    json.remove_prefix(std::max(kept, end));
  }
  return {start, out + json.copy(out, json.size())};
}

Value spelling_of(const Value& value, Arena& arena) {
  return value.kind() == Value::Kind::json ? Value::of_text(with_unicode_written_out(value.text(), arena))
                                           : to_text(value, arena);
}

Value as_text(Arguments arguments, Context& context) {
  Arena& arena = *context.arena;
  return convert_each(arguments[0], arena, [&](const Value& value) { return spelling_of(value, arena); });
}

Value caseless(Arguments arguments, Context& context) {
  Arena& arena = *context.arena;
  return convert_each(arguments[0], arena, [&](const Value& value) {
    if (value.is_text()) return Value::of_padded_text(fold_case(value.text(), arena));
    const Value text = spelling_of(value, arena);
    return Value::of_padded_text(fold_case(text.text(), arena));
  });
}

Value as_number(Arguments arguments, Context& context) {
  return convert_each(arguments[0], *context.arena, to_number);
}

/// With any offset dropped, so that the parts are those written.
Time time_as_written(const Value& value) {
  constexpr std::size_t kThroughMinutes = std::string_view("2027-01-02T03:04").size();
  const bool has_date = value.is_text() && value.text().size() > kThroughMinutes && value.text()[4] == '-';
  return TimeFormat().read(has_date ? Value::of_text(value.text().substr(0, kThroughMinutes)) : value);
}

Value date_part(Arguments arguments, Context& context) {
  constexpr std::array<std::string_view, 6> kParts{"minute", "hour", "day", "week", "month", "year"};
  constexpr std::array kFormats{"%M", "%H", "%d", "%V", "%m", "%Y"};
  const auto* const part =
      arguments[1].is_text() ? std::ranges::find(kParts, arguments[1].text()) : kParts.end();
  if (part == kParts.end()) return count_error(context, "the part is minute, hour, day, week, month or year");
  return convert_each(arguments[0], *context.arena, [&](const Value& value) {
    const Time time = time_as_written(value);
    if (time == kNoTime) return Value();
    return parse_number(
        absl::FormatTime(kFormats[part - kParts.begin()], absl::FromUnixNanos(time), absl::UTCTimeZone()));
  });
}

void add_leaves(const Value& value, Arena& arena, std::vector<Value>& found) {
  if (value.is_list()) {
    for (const Value& item : value.list()) add_leaves(item, arena, found);
  } else if (is_object(value)) {
    for (const Member& member : expand(value, arena).map()) add_leaves(member.value, arena, found);
  } else if (!value.is_null()) {
    found.push_back(value);
  }
}

Value leaves(Arguments arguments, Context& context) {
  std::vector<Value> found;
  add_leaves(arguments[0], *context.arena, found);
  return list_in_arena(found, *context.arena);
}

void add_values_at(const Value& value, std::string_view path, Arena& arena, std::vector<Value>& found) {
  const bool is_wild = path == "*" || path.starts_with("*.");
  const auto descend = [&](const Value& inner, std::size_t taken) {
    if (taken == path.size()) return found.push_back(inner);
    if (path[taken] == '.') add_values_at(inner, path.substr(taken + 1), arena, found);
  };
  if (value.is_list()) {
    for (const Value& item : value.list())
      is_wild ? descend(item, 1) : add_values_at(item, path, arena, found);
  } else if (is_object(value)) {
    for (const auto& [key, inner] : expand(value, arena).map()) {
      if (is_wild || path.starts_with(key.text())) descend(inner, is_wild ? 1 : key.text().size());
    }
  }
}

/// Whether a search of an object's text, which is far quicker than parsing it, rules out the path.
bool surely_lacks(std::string_view json, std::string_view path) {
  const std::string_view key = path.substr(path.rfind('.') + 1);
  const auto is_plain = [](unsigned char byte) {
    return byte >= ' ' && byte != '"' && byte != '\\' && byte != '/';
  };
  return !key.empty() && key != "*" && std::ranges::all_of(key, is_plain) && !has_text(json, key) &&
         !has_text(json, "\\u");
}

Value values_at(Arguments arguments, Context& context) {
  if (!arguments[1].is_text()) return count_error(context, "a path is text");
  const std::string_view path = arguments[1].text();
  if (arguments[0].kind() == Value::Kind::json && surely_lacks(arguments[0].text(), path)) return {};
  std::vector<Value> found;
  add_values_at(arguments[0], path, *context.arena, found);
  return found.size() == 1 && !found[0].is_null() ? found[0] : list_in_arena(found, *context.arena);
}

Value longest_rise(Arguments arguments, Context& /*context*/) {
  std::vector<double> least_ends;  // Of the rises of each length.
  for (const Value& item : one_or_many(arguments[0])) {
    if (!item.is_number()) continue;
    const auto place = std::ranges::lower_bound(least_ends, to_real(item));
    (place == least_ends.end() ? least_ends.emplace_back() : *place) = to_real(item);
  }
  return Value::of_unsigned(least_ends.size());
}

constexpr std::array kFieldFunctions{
    Function{"asText(x)", 1, 1, strict<as_text>},
    Function{"caseless(x)", 1, 1, strict<caseless>},
    Function{"asNumber(x)", 1, 1, strict<as_number>},
    Function{"datePart(x, part)", 2, 2, strict<date_part>},
    Function{"leaves(x)", 1, 1, strict<leaves>},
    Function{"valuesAt(x, path)", 2, 2, strict<values_at>},
    Function{"longestRise(list)", 1, 1, strict<longest_rise>},
};

}  // namespace

std::span<const Function> field_functions() { return kFieldFunctions; }

}  // namespace weir
