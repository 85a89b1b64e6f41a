#include "pipeline/field_slots.h"

#include <algorithm>
#include <optional>

#include "core/json.h"

namespace weir {

FieldSlots::FieldSlots(const std::vector<Field>& fields)
    : fields_(fields), slots_(fields.size() + 1), set_(fields.size()), set_end_(set_.data()) {
  root_.below = std::make_unique<FieldKeys<Path>>();
  for (std::uint32_t field = 0; field < fields.size(); ++field) {
    const std::string& name = fields[field].path;
    path_of_field_.push_back(name.empty() ? &root_ : &paths_[name]);
    path_of_field_.back()->fields.push_back(field);
    for (auto dot = name.find('.'); dot != std::string::npos; dot = name.find('.', dot + 1)) {
      Path& parent = paths_[name.substr(0, dot)];
      if (!parent.below) parent.below = std::make_unique<FieldKeys<Path>>();
    }
  }
  for (auto& [name, path] : paths_) {
    root_.below->add(name, &path);
    for (auto dot = name.find('.'); dot != std::string::npos; dot = name.find('.', dot + 1))
      paths_.at(name.substr(0, dot)).below->add(name.substr(dot + 1), &path);
    if (!path.below && path.fields.size() == 1 && fields[path.fields[0]].type == FieldType::any)
      path.only_slot = &slots_[path.fields[0]];
  }
}

inline void FieldSlots::clear() {
  std::for_each(set_.data(), set_end_, [](Value* slot) { *slot = {}; });
  set_end_ = set_.data();
  root_.last_object = ++object_;
  scanner_.arena().reset();
}

inline void FieldSlots::store(const Path& path, const Value& value) {
  for (const std::uint32_t field : path.fields) {
    const FieldType type = fields_[field].type;
    slots_[field] = type == FieldType::any ? value : convert(value, type, scanner_.arena());
    *set_end_++ = &slots_[field];
  }
}

[[gnu::always_inline]] inline JsonToken FieldSlots::read_member(JsonToken key, std::size_t depth,
                                                                const FieldKeys<Path>& keys) {
  Path* path = nullptr;
  if (scanner_.is_plain_string(key)) [[likely]] {
    path = keys.find_plain({scanner_.at(key) + 1, key[1] - key[0] - 2});
  } else {
    if (scanner_.read_string<true>(key, scratch_) == nullptr) return nullptr;
    path = keys.find(scratch_.text());
  }
  if (path == nullptr) return scanner_.read_value<false>(key + 2, depth, scratch_);
  if (std::exchange(path->last_object, object_) == object_) [[unlikely]]
    return nullptr;
  if (path->only_slot == nullptr) return read_unusual(key + 2, depth, *path);
  *set_end_++ = path->only_slot;
  return scanner_.read_value<true>(key + 2, depth, *path->only_slot);
}

[[gnu::always_inline]] inline JsonToken FieldSlots::read_members(JsonToken token, std::size_t depth,
                                                                 const FieldKeys<Path>& keys) {
  return scanner_.read_object(token, depth, [&](JsonToken key) __attribute__((always_inline)) {
    return read_member(key, depth + 1, keys);
  });
}

[[gnu::noinline]] JsonToken FieldSlots::read_unusual(JsonToken token, std::size_t depth, const Path& path) {
  if (path.below && *scanner_.at(token) == '{') {
    const JsonToken next = read_members(token, depth, *path.below);
    if (next == nullptr || path.fields.empty()) return next;
    scanner_.go_back(token);
  }
  Value value;
  const JsonToken next = scanner_.read_value<true>(token, depth, value);
  if (next != nullptr) store(path, value);
  return next;
}

Value* FieldSlots::fill(std::string_view object, JsonToken& token) {
  if (scanner_.at(token) != object.data() || object[0] != '{') return nullptr;
  clear();
  if (!root_.fields.empty()) store(root_, Value::of_json(object));
  const std::size_t end = *token + object.size();
  scanner_.start_line(token, end);
  const JsonToken next = read_members(token, 0, *root_.below);
  if (next == nullptr || next[-1] + 1 != end) return nullptr;
  token = next;
  return slots_.data();
}

Value* FieldSlots::fill_by_lookup(std::string_view text) {
  clear();
  const std::optional<Value> object = parse_json(text, scanner_.arena());
  if (!object || object->kind() != Value::Kind::map) return nullptr;
  store(root_, Value::of_json(text));
  for (auto& [name, path] : paths_) {
    if (path.fields.empty()) continue;
    const Value value = lookup(*object, name, scanner_.arena());
    if (value.is_null()) continue;
    path.last_object = object_;
    store(path, value);
  }
  return slots_.data();
}

}  // namespace weir
