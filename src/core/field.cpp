#include "core/field.h"

#include <absl/strings/match.h>

#include <ranges>

#include "core/json.h"
#include "core/number.h"
#include "core/time_text.h"

namespace weir {
namespace {

const Value* find_path(const Value& object, std::string_view path, Arena& arena) {
  if (!is_object(object)) return nullptr;
  const std::span<const Member> members = expand(object, arena).map();
  for (const Member& member : std::views::reverse(members)) {
    const std::string_view key = member.key.text();
    if (path == key) return &member.value;
    if (!is_inside_path(path, key)) continue;
    if (const Value* found = find_path(member.value, path.substr(key.size() + 1), arena)) return found;
  }
  return nullptr;
}

Value to_boolean(const Value& value) {
  if (value.kind() == Value::Kind::boolean) return value;
  if (value.is_text()) {
    const absl::string_view text(value.text().data(), value.text().size());
    if (absl::EqualsIgnoreCase(text, "true")) return Value::of_bool(true);
    if (absl::EqualsIgnoreCase(text, "false")) return Value::of_bool(false);
  }
  const Value whole = to_whole(to_number(value));
  return !whole.is_null() && whole.large() <= 1 ? Value::of_bool(whole.large() == 1) : Value();
}

}  // namespace

Value lookup(const Value& object, std::string_view path, Arena& arena) {
  if (path.empty()) return object;
  const Value* const found = find_path(object, path, arena);
  return found != nullptr ? *found : Value();
}

Value convert(const Value& value, FieldType type, Arena& arena) {
  if (value.is_null()) return value;
  switch (type) {
    case FieldType::any:
      break;
    case FieldType::string:
      return value.is_list() || is_object(value) ? Value() : to_text(value, arena);
    case FieldType::integer:
      return to_whole(to_number(value));
    case FieldType::number:
      return to_number(value);
    case FieldType::boolean:
      return to_boolean(value);
    case FieldType::time: {
      const Time time = TimeFormat().read(value);
      return time == kNoTime ? Value() : Value::of_time(time);
    }
    case FieldType::list:
      return value.is_list() ? value : Value::of_list({arena.make(value), 1});
  }
  return value;
}

}  // namespace weir
