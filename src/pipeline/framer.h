#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace weir {

/// Whole lines, followed by the padding that the parser needs.
struct Block {
  std::unique_ptr<char[]> memory;
  std::string_view text;
  std::size_t capacity = 0;
};

/// Cuts a stream of bytes, split anywhere, into blocks of whole lines. Of a line that is too long it keeps
/// just enough for the parser to see that it is.
class Framer {
 public:
  using Fill = std::function<std::size_t(std::span<char>)>;

  /// Has `fill` put up to `size` more bytes in place. Gives the lines that those complete, if any.
  std::optional<Block> take(std::size_t size, const Fill& fill);
  /// The same for a stream that has ended when `fill` gives nothing.
  std::optional<Block> read(std::size_t size, const Fill& fill);
  bool has_ended() const { return has_ended_; }
  std::optional<Block> take(std::string_view bytes);
  /// The last line, if it had no newline.
  std::optional<Block> finish();

 private:
  void keep(std::string_view unfinished);

  std::string unfinished_;
  bool has_ended_ = false;
};

}  // namespace weir
