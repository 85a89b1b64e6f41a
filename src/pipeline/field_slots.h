#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/field.h"
#include "pipeline/field_keys.h"

namespace weir {

/// A parsed document in simdjson's tape format.
struct JsonTape {
  const std::uint64_t* words = nullptr;
  const char* strings = nullptr;
};

/// The values of a fixed list of fields in one object after another.
class FieldSlots {
 public:
  explicit FieldSlots(const std::vector<Field>& fields);
  FieldSlots(const FieldSlots&) = delete;
  FieldSlots& operator=(const FieldSlots&) = delete;

  /// Fills the slots in one walk over an object, whose text is `text`. Null if it gives a wanted path twice.
  Value* fill(const std::uint64_t* words, const char* strings, std::string_view text);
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
  bool walk(JsonTape tape, const std::uint64_t* object, const FieldKeys<Path>& keys);
  bool take(JsonTape tape, const std::uint64_t* word, const Path& path);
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
  Arena arena_;
};

}  // namespace weir
