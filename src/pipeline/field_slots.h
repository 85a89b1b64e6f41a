#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/field.h"
#include "pipeline/field_keys.h"
#include "pipeline/json_scanner.h"

namespace weir {

/// The values of a fixed list of fields in one object after another.
class FieldSlots {
 public:
  explicit FieldSlots(const std::vector<Field>& fields);
  FieldSlots(const FieldSlots&) = delete;
  FieldSlots& operator=(const FieldSlots&) = delete;

  /// Objects now come from this text, which JsonScanner must be able to read.
  void start_text(std::string_view text) { scanner_.start_text(text); }
  /// Fills the slots in one pass over `object`, whose first token is `token`, and moves `token` past it.
  /// Null, with `token` as it was, if it is not exactly one valid object, or gives a wanted path twice.
  Value* fill(std::string_view object, JsonToken& token);
  /// Fills them by one lookup for each field, which suits any object. Null if the text is no JSON object.
  Value* fill_by_lookup(std::string_view text);

  bool has_seen(std::size_t field) const { return path_of_field_[field]->last_object != 0; }

 private:
  /// A wanted path, or the start of one.
  struct Path {
    std::uint64_t last_object = 0;
    /// Set if all that is wanted here is the value as it is, in one slot.
    Value* only_slot = nullptr;
    std::vector<std::uint32_t> fields;
    /// Every longer path, if any, by the rest of its spelling: a key may hold dots.
    std::unique_ptr<FieldKeys<Path>> below;
  };

  void clear();
  JsonToken read_members(JsonToken token, std::size_t depth, const FieldKeys<Path>& keys);
  JsonToken read_member(JsonToken key, std::size_t depth, const FieldKeys<Path>& keys);
  JsonToken read_unusual(JsonToken token, std::size_t depth, const Path& path);
  void store(const Path& path, const Value& value);

  std::vector<Field> fields_;
  std::map<std::string, Path> paths_;
  Path root_;
  std::vector<Path*> path_of_field_;
  std::vector<Value> slots_;
  /// The slots that the last object set, up to `set_end_`.
  std::vector<Value*> set_;
  Value** set_end_;
  std::uint64_t object_ = 0;
  JsonScanner scanner_;
  Value scratch_;
};

}  // namespace weir
