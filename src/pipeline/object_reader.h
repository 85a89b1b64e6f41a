#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "core/field.h"
#include "weir/output.h"

namespace weir {

/// Readable bytes, of any content, that must follow a block.
inline constexpr std::size_t kBlockPadding = 64;

/// Parses blocks of JSON lines, and copies the fields that rules read into slots. One for each thread.
class ObjectReader {
 public:
  /// A line of the block, without its line end.
  struct Line {
    std::string_view text;
    std::uint32_t number = 0;  ///< From 0, with blank lines counted.
  };

  class Visitor {
   public:
    virtual ~Visitor() = default;
    /// `slots` has one value for each field, as `lookup` and `convert` would give it, and then one spare
    /// slot for the visitor's use. The whole object is a json value that points into the block. All else
    /// is valid only during the call.
    virtual void object(const Line& line, Value* slots) = 0;
    /// For invalid_json, not_an_object, too_long and too_deep.
    virtual void reject(const Line& line, RejectReason reason, std::string_view cause) = 0;
  };

  explicit ObjectReader(const std::vector<Field>& fields);
  ObjectReader(ObjectReader&&) noexcept;
  ~ObjectReader();

  /// Visits each line that is not blank, once and in order. `block` ends with a newline.
  /// Gives the number of lines.
  std::uint32_t read(std::string_view block, Visitor& visitor);

  /// Whether any object so far had this field.
  bool has_seen(std::size_t field) const;

 private:
  class Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace weir
