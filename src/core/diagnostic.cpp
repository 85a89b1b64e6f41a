#include "weir/diagnostic.h"

#include <string>
#include <utility>

namespace weir {
namespace {

/// Keeps the tabs of the line, so that the caret stands in its column at any tab width.
std::string caret_under(const std::string& line, int column) {
  std::string caret;
  for (const char byte : line) {
    if (static_cast<int>(caret.size()) + 1 >= column) break;
    if ((byte & 0xc0) != 0x80) caret += byte == '\t' ? '\t' : ' ';
  }
  return caret + '^';
}

std::string format_all(const std::vector<Diagnostic>& diagnostics) {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) text += to_string(diagnostic);
  return text;
}

}  // namespace

std::string to_string(const Diagnostic& diagnostic) {
  std::string text = diagnostic.file;
  if (diagnostic.line > 0) {
    text += ':' + std::to_string(diagnostic.line) + ':' + std::to_string(diagnostic.column);
  }
  if (!text.empty()) text += ": ";
  text += diagnostic.severity == Diagnostic::Severity::error ? "error: " : "warning: ";
  text += diagnostic.message + '\n';
  if (!diagnostic.source_line.empty()) {
    text += "  " + diagnostic.source_line + "\n  " + caret_under(diagnostic.source_line, diagnostic.column) +
            '\n';
  }
  return text;
}

LoadError::LoadError(std::vector<Diagnostic> diagnostics)
    : std::runtime_error(format_all(diagnostics)), diagnostics_(std::move(diagnostics)) {}

}  // namespace weir
