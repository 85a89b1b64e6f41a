#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace weir {

/// Something wrong or suspect at one place in a rule or configuration file.
struct Diagnostic {
  enum class Severity : std::uint8_t { error, warning };

  Severity severity = Severity::error;
  std::string file;
  int line = 0;    ///< From 1; 0 if it concerns the whole file.
  int column = 0;  ///< From 1, in characters.
  std::string source_line;
  std::string message;
};

/// "file:line:column: error: message", the line itself and a caret under the place. Ends with a newline.
std::string to_string(const Diagnostic& diagnostic);

/// Files could not be loaded. `what()` is every diagnostic, formatted.
class LoadError : public std::runtime_error {
 public:
  explicit LoadError(std::vector<Diagnostic> diagnostics);
  const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

 private:
  std::vector<Diagnostic> diagnostics_;
};

}  // namespace weir
