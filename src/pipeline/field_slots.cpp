#include "pipeline/field_slots.h"

#include <algorithm>
#include <optional>

#include "core/json.h"

namespace weir {
namespace {

// A tape word has a type in its top byte. A number's bits are in the next word, a string's offset in the
// rest of its own, and a container's first word holds the index of the word after its last.
using Word = std::uint64_t;

char type_of(const Word* word) { return static_cast<char>(*word >> 56); }

std::string_view string_at(JsonTape tape, const Word* word) {
  const char* const start = tape.strings + static_cast<std::uint32_t>(*word);
  std::uint32_t size = 0;
  std::memcpy(&size, start, sizeof size);
  return {start + sizeof size, size};
}

const Word* skip_value(JsonTape tape, const Word* word) {
  const char type = type_of(word);
  if (type == '"') return word + 1;
  if (type == 'l' || type == 'd' || type == 'u') return word + 2;
  if (type == '{' || type == '[') return tape.words + static_cast<std::uint32_t>(*word);
  return word + 1;
}

/// Reads a value that is no container, and moves past it.
[[gnu::always_inline]] inline bool read_scalar(JsonTape tape, const Word*& word, Value& value) {
  const char type = type_of(word);
  if (type == '"') {
    value = Value::of_padded_text(string_at(tape, word));
  } else if (type == 'l') {
    value = Value::of_integer(static_cast<std::int64_t>(*++word));
  } else if (type == 'd') {
    value = Value::of_real(std::bit_cast<double>(*++word));
  } else if (type == 't' || type == 'f') {
    value = Value::of_bool(type == 't');
  } else if (type == 'u') {
    value = Value::of_unsigned(*++word);
  } else if (type == 'n') {
    value = {};
  } else {
    return false;
  }
  ++word;
  return true;
}

bool has_repeated_key(std::span<const Member> members, Arena& arena) {
  const std::span keys(arena.allocate<std::string_view>(members.size()), members.size());
  std::ranges::transform(members, keys.begin(), [](const Member& member) { return member.key.text(); });
  std::ranges::sort(keys);
  return std::ranges::adjacent_find(keys) != keys.end();
}

/// Reads any value, and moves past it. False if it repeats a key.
bool read_value(JsonTape tape, const Word*& word, Value& value, Arena& arena) {
  if (read_scalar(tape, word, value)) return true;
  const bool is_list = type_of(word) == '[';
  const Word* const last = skip_value(tape, word++) - 1;
  std::size_t count = 0;
  for (const Word* item = word; item != last; item = skip_value(tape, item)) ++count;
  if (is_list) {
    const std::span items(arena.allocate<Value>(count), count);
    for (Value& item : items) {
      if (!read_value(tape, word, item, arena)) return false;
    }
    value = Value::of_list(items);
  } else {
    const std::span members(arena.allocate<Member>(count / 2), count / 2);
    for (Member& member : members) {
      member.key = Value::of_padded_text(string_at(tape, word++));
      if (!read_value(tape, word, member.value, arena)) return false;
    }
    if (has_repeated_key(members, arena)) return false;
    value = Value::of_map(members);
  }
  ++word;
  return true;
}

}  // namespace

FieldSlots::FieldSlots(const std::vector<Field>& fields)
    : fields_(fields), slots_(fields.size() + 1), set_(fields.size()), set_end_(set_.data()) {
  for (std::uint32_t field = 0; field < fields.size(); ++field) {
    const std::string& name = fields[field].path;
    path_of_field_.push_back(name.empty() ? &root_ : &paths_[name]);
    path_of_field_.back()->fields.push_back(field);
    for (auto dot = name.find('.'); dot != std::string::npos; dot = name.find('.', dot + 1))
      paths_[name.substr(0, dot)].has_children = true;
  }

  std::map<Path*, std::vector<std::pair<std::string, Path*>>> keys;
  for (auto& [name, path] : paths_) {
    keys[&root_].emplace_back(name, &path);
    for (auto dot = name.find('.'); dot != std::string::npos; dot = name.find('.', dot + 1))
      keys[&paths_.at(name.substr(0, dot))].emplace_back(name.substr(dot + 1), &path);
    if (!path.has_children && path.fields.size() == 1 && fields[path.fields[0]].type == FieldType::any)
      path.only_slot = &slots_[path.fields[0]];
  }
  for (const auto& [path, below] : keys) path->below = FieldKeys<Path>(below);
}

inline void FieldSlots::clear() {
  std::for_each(set_.data(), set_end_, [](Value* slot) { *slot = {}; });
  set_end_ = set_.data();
  root_.last_object = ++object_;
  arena_.reset();
}

inline void FieldSlots::store(const Path& path, const Value& value) {
  for (const std::uint32_t field : path.fields) {
    const FieldType type = fields_[field].type;
    slots_[field] = type == FieldType::any ? value : convert(value, type, arena_);
    *set_end_++ = &slots_[field];
  }
}

Value* FieldSlots::fill(JsonTape tape, std::string_view text) {
  clear();
  store(root_, Value::of_json(text));
  return walk(tape, tape.words + 1, root_) ? slots_.data() : nullptr;
}

bool FieldSlots::walk(JsonTape tape, const Word* object, const Path& parent) {
  const std::uint64_t serial = object_;
  for (const Word* word = object + 1; type_of(word) != '}';) {
    Path* const path = parent.below.find(string_at(tape, word++));
    if (path != nullptr) {
      if (std::exchange(path->last_object, serial) == serial) [[unlikely]]
        return false;
      Value* const slot = path->only_slot;
      if (slot != nullptr && read_scalar(tape, word, *slot)) [[likely]] {
        *set_end_++ = slot;
        continue;
      }
      if (!take(tape, word, *path)) return false;
    }
    word = skip_value(tape, word);
  }
  return true;
}

[[gnu::noinline]] bool FieldSlots::take(JsonTape tape, const Word* word, const Path& path) {
  if (path.has_children && type_of(word) == '{' && !walk(tape, word, path)) return false;
  if (path.fields.empty()) return true;
  Value value;
  if (!read_scalar(tape, word, value) && !read_value(tape, word, value, arena_)) return false;
  store(path, value);
  return true;
}

Value* FieldSlots::fill_by_lookup(std::string_view text) {
  clear();
  const std::optional<Value> object = parse_json(text, arena_);
  if (!object || object->kind() != Value::Kind::map) return nullptr;
  store(root_, Value::of_json(text));
  for (auto& [name, path] : paths_) {
    if (path.fields.empty()) continue;
    const Value value = lookup(*object, name, arena_);
    if (value.is_null()) continue;
    path.last_object = object_;
    store(path, value);
  }
  return slots_.data();
}

}  // namespace weir
