#pragma once

#include <cstddef>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weir/diagnostic.h"

namespace weir {

/// The text of a file, with LF line ends, kept so that diagnostics can quote it.
class SourceText {
 public:
  SourceText(std::string name, std::string text);

  const std::string& name() const { return name_; }
  const std::string& text() const { return text_; }
  /// From 1.
  int line_of(std::size_t offset) const;
  /// The line that holds an offset, without its line end.
  std::string_view line_at(std::size_t offset) const;
  std::size_t line_start(int line) const { return line_starts_[static_cast<std::size_t>(line - 1)]; }

 private:
  std::string name_;
  std::string text_;
  std::vector<std::size_t> line_starts_;
};

/// A place in a SourceText, which must outlive it.
struct SourcePosition {
  const SourceText* source = nullptr;
  std::size_t offset = 0;
};

/// "file:line".
std::string to_string(const SourcePosition& position);

/// An error at this place, for a message that is known only after the file is closed.
Diagnostic place_of(const SourcePosition& position);

/// Collects errors and warnings, so that one run reports them all.
class Diagnostics {
 public:
  /// At the error after this many, `error` throws LoadError.
  static constexpr std::size_t kMaxErrors = 200;
  /// Later ones are dropped.
  static constexpr std::size_t kMaxWarnings = 1000;

  void error(const SourcePosition& position, std::string message);
  void warning(const SourcePosition& position, std::string message);
  /// An error that concerns a whole file.
  void file_error(std::string file, std::string message);

  std::size_t error_count() const { return errors_.size(); }
  /// Throws LoadError with the errors, by file and line, if there are any.
  void throw_if_errors();
  std::vector<Diagnostic> take_warnings();

 private:
  void add_error(Diagnostic diagnostic);

  std::vector<Diagnostic> errors_;
  std::vector<Diagnostic> warnings_;
};

/// The end of a message about an unknown word: "; did you mean `x`?", else a short list of the known words,
/// else nothing.
std::string suggestion(std::string_view word, std::span<const std::string_view> known);

/// The same for any range of strings.
template <std::ranges::input_range Range>
std::string suggestion(std::string_view word, Range&& known) {
  const std::vector<std::string_view> words(std::from_range, known);
  return suggestion(word, std::span(words));
}

}  // namespace weir
