#include "pipeline/field_slots.h"

#include <algorithm>
#include <optional>

#include "core/json.h"

namespace weir {
namespace {

// A tape word has a type in its top byte. A number's bits are in the next word, a string's offset in the
// rest of its own, and a container's first word holds the index of the word after its last.
using Word = std::uint64_t;

char type_of(const Word* word) { return reinterpret_cast<const char*>(word)[sizeof(Word) - 1]; }

TapeString string_at(JsonTape tape, const Word* word) {
  return TapeString(tape.strings + static_cast<std::uint32_t>(*word));
}

[[gnu::always_inline]] inline const Word* skip_value(JsonTape tape, const Word* word) {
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
    value = Value::of_padded_text(string_at(tape, word).text());
  } else if (type == 'l') [[likely]] {
    value = Value::of_integer(static_cast<std::int64_t>(*++word));
  } else if (type == 'd') {
    value = Value::of_real(std::bit_cast<double>(*++word));
  } else if (type == 'u') {
    value = Value::of_unsigned(*++word);
  } else if (type == '{' || type == '[') {
    return false;
  } else {
    value = type == 'n' ? Value() : Value::of_bool(type == 't');
  }
  ++word;
  return true;
}

/// Reads any value, and moves past it.
Value read_value(JsonTape tape, const Word*& word, Arena& arena) {
  if (Value scalar; read_scalar(tape, word, scalar)) return scalar;
  const Word* const first = word + 1;
  const bool is_list = type_of(word) == '[';
  word = skip_value(tape, word);
  std::size_t count = 0;
  for (const Word* item = first; item != word - 1; item = skip_value(tape, item)) ++count;
  const Word* next = first;
  if (is_list) {
    const std::span items(arena.allocate<Value>(count), count);
    for (Value& item : items) item = read_value(tape, next, arena);
    return Value::of_list(items);
  }
  const std::span members(arena.allocate<Member>(count / 2), count / 2);
  for (Member& member : members) member = {read_value(tape, next, arena), read_value(tape, next, arena)};
  return make_map(members);
}

}  // namespace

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
  arena_.reset();
}

inline void FieldSlots::store(const Path& path, const Value& value) {
  for (const std::uint32_t field : path.fields) {
    const FieldType type = fields_[field].type;
    slots_[field] = type == FieldType::any ? value : convert(value, type, arena_);
    *set_end_++ = &slots_[field];
  }
}

[[gnu::always_inline]] inline bool FieldSlots::walk(JsonTape tape, const Word* object,
                                                    const FieldKeys<Path>& keys) {
  const std::uint64_t serial = object_;
  const Word* const end = tape.words + static_cast<std::uint32_t>(*object) - 1;
  Value** set_end = set_end_;
  for (const Word* word = object + 1; word != end;) {
    Path* const path = keys.find(string_at(tape, word++));
    if (path != nullptr) {
      if (std::exchange(path->last_object, serial) == serial) [[unlikely]] {
        set_end_ = set_end;
        return false;
      }
      Value* const slot = path->only_slot;
      if (slot != nullptr && read_scalar(tape, word, *slot)) [[likely]] {
        *set_end++ = slot;
        continue;
      }
      set_end_ = set_end;
      if (!take(tape, word, *path)) return false;
      set_end = set_end_;
    }
    word = skip_value(tape, word);
  }
  set_end_ = set_end;
  return true;
}

Value* FieldSlots::fill(const Word* words, const char* strings, std::string_view text) {
  const JsonTape tape{words, strings};
  clear();
  if (!root_.fields.empty()) store(root_, Value::of_json(text));
  return walk(tape, tape.words + 1, *root_.below) ? slots_.data() : nullptr;
}

[[gnu::noinline]] bool FieldSlots::take(JsonTape tape, const Word* word, const Path& path) {
  if (path.below && type_of(word) == '{' && !walk(tape, word, *path.below)) return false;
  if (!path.fields.empty()) store(path, read_value(tape, word, arena_));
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
