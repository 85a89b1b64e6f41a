#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weir {

/// Where a line that the engine is given came from.
struct LineOrigin {
  /// Why the framer made a line that the engine is sure to reject.
  enum class Flaw : std::uint8_t { none, unclosed_list, nothing_to_unwrap };
  enum class Layout : std::uint8_t { starts_line, spans_lines, other };

  std::uint64_t line = 0;  ///< Where it began, from 1; 0 if that is not known.
  std::uint32_t file = 0;  ///< For the caller's use.
  Flaw flaw = Flaw::none;
  Layout layout = Layout::other;  ///< `starts_line` is never in a list.
};

struct FramedLines {
  std::string text;
  std::vector<LineOrigin> origins;  ///< One for each line.
};

/// Turns JSON in any layout into JSON lines: objects one after another, and the elements of top-level lists.
/// It only finds where values end, and leaves validation to the engine: whatever is not an object comes out
/// as a line too, to be rejected there. After a broken object it starts again at the next `{` that begins a
/// line and is indented no deeper. It keeps one value, up to just over the longest line allowed.
class JsonFramer {
 public:
  /// With a dotted path, each object stands for the elements of the list at that path in it.
  explicit JsonFramer(std::string unwrap = {}) : unwrap_(std::move(unwrap)) {}

  /// Takes bytes, split anywhere.
  void feed(std::string_view bytes);
  /// Ends the input.
  void finish();

  /// The lines so far, for the caller to take or clear.
  FramedLines& lines() { return lines_; }

 private:
  /// A `{` that may be a nested value, or else the object after one that was cut off.
  struct Restart {
    std::size_t offset;
    std::uint64_t line;
  };

  /// The value being read.
  struct Item {
    enum class Kind : std::uint8_t { none, nested, scalar, junk };

    Kind kind = Kind::none;
    std::string text;
    std::string brackets;  ///< Those that are open.
    /// For each open object that lies on the way to `unwrap_`, how much of that path leads to it.
    std::vector<std::size_t> on_path;
    std::vector<Restart> restarts;
    std::uint64_t line = 0;
    std::size_t indent = 0;
    bool starts_line = false;
    bool unwrapped = false;
  };

  /// A list whose elements are items.
  struct List {
    std::uint64_t line;
    std::size_t indent;
    std::optional<Item> wrapper;
  };

  std::size_t take_string(std::string_view bytes);
  void take_token(char token);
  void take_between_items(char token);
  bool opens_next_object();
  void open_bracket(char bracket);
  void close_bracket(char bracket);
  std::optional<std::size_t> path_through_key() const;

  void begin_item(char token);
  void append(std::string_view bytes);
  void end_item();
  void abandon_item();
  void close_list();
  void abandon_lists();
  bool unwraps() const { return !unwrap_.empty() && (lists_.empty() || !lists_.back().wrapper); }
  void emit(std::string_view text, LineOrigin origin);

  std::string unwrap_;
  FramedLines lines_;
  Item item_;
  std::vector<List> lists_;                   ///< At most a top-level list and an unwrapped one.
  std::optional<std::size_t> object_indent_;  ///< Of the last object at this level.
  std::uint64_t line_ = 1;
  std::size_t indent_ = 0;
  std::size_t string_start_ = 0;  ///< Of the last string, in the item's text.
  char previous_ = 0;             ///< The last byte outside strings and white space.
  bool at_line_start_ = true;
  bool after_space_ = false;
  bool in_string_ = false;
  bool escaped_ = false;
  bool just_abandoned_ = false;
};

}  // namespace weir
