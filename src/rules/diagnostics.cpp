#include "rules/diagnostics.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "core/suggest.h"

namespace weir {
namespace {

constexpr std::size_t kLongestQuotedLine = 2000;
constexpr std::size_t kMostListedWords = 20;

Diagnostic diagnostic_at(const SourcePosition& position, Diagnostic::Severity severity, std::string message) {
  Diagnostic diagnostic{.severity = severity, .message = std::move(message)};
  if (position.source == nullptr) return diagnostic;
  const SourceText& source = *position.source;
  diagnostic.file = source.name();
  diagnostic.line = source.line_of(position.offset);
  const std::string_view line = source.line_at(position.offset);
  const std::string_view before = line.substr(0, position.offset - source.line_start(diagnostic.line));
  diagnostic.column =
      1 + static_cast<int>(std::ranges::count_if(before, [](char byte) { return (byte & 0xc0) != 0x80; }));
  if (line.size() <= kLongestQuotedLine) diagnostic.source_line = line;
  return diagnostic;
}

/// Files keep the order in which they first appear. An alias repeats its anchor's errors, so repeats go.
void sort_by_place(std::vector<Diagnostic>& diagnostics) {
  std::map<std::string, std::size_t> file_order;
  for (const Diagnostic& diagnostic : diagnostics) file_order.emplace(diagnostic.file, file_order.size());
  const auto place = [&](const Diagnostic& diagnostic) {
    return std::tie(file_order.at(diagnostic.file), diagnostic.line, diagnostic.column, diagnostic.message);
  };
  std::ranges::sort(diagnostics, {}, place);
  diagnostics.erase(std::ranges::unique(diagnostics, {}, place).begin(), diagnostics.end());
}

}  // namespace

SourceText::SourceText(std::string name, std::string text)
    : name_(std::move(name)), text_(std::move(text)), line_starts_{0} {
  for (std::size_t end = text_.find('\n'); end != std::string::npos; end = text_.find('\n', end + 1)) {
    line_starts_.push_back(end + 1);
  }
}

int SourceText::line_of(std::size_t offset) const {
  return static_cast<int>(std::ranges::upper_bound(line_starts_, offset) - line_starts_.begin());
}

std::string_view SourceText::line_at(std::size_t offset) const {
  const auto line = static_cast<std::size_t>(line_of(offset));
  const std::size_t end = line < line_starts_.size() ? line_starts_[line] - 1 : text_.size();
  return std::string_view(text_).substr(line_starts_[line - 1], end - line_starts_[line - 1]);
}

std::string to_string(const SourcePosition& position) {
  if (position.source == nullptr) return {};
  return position.source->name() + ':' + std::to_string(position.source->line_of(position.offset));
}

Diagnostic place_of(const SourcePosition& position) {
  return diagnostic_at(position, Diagnostic::Severity::error, {});
}

void Diagnostics::error(const SourcePosition& position, std::string message) {
  add_error(diagnostic_at(position, Diagnostic::Severity::error, std::move(message)));
}

void Diagnostics::warning(const SourcePosition& position, std::string message) {
  if (warnings_.size() == kMaxWarnings) return;
  warnings_.push_back(diagnostic_at(position, Diagnostic::Severity::warning, std::move(message)));
}

void Diagnostics::file_error(std::string file, std::string message) {
  add_error({.file = std::move(file), .message = std::move(message)});
}

void Diagnostics::add_error(Diagnostic diagnostic) {
  if (errors_.size() < kMaxErrors) {
    errors_.push_back(std::move(diagnostic));
    return;
  }
  sort_by_place(errors_);
  errors_.push_back(
      {.file = diagnostic.file, .message = fmt::format("stopping after {} errors", kMaxErrors)});
  throw LoadError(std::exchange(errors_, {}));
}

void Diagnostics::throw_if_errors() {
  if (errors_.empty()) return;
  sort_by_place(errors_);
  throw LoadError(std::exchange(errors_, {}));
}

std::vector<Diagnostic> Diagnostics::take_warnings() {
  sort_by_place(warnings_);
  return std::exchange(warnings_, {});
}

std::string suggestion(std::string_view word, std::span<const std::string_view> known) {
  if (std::string nearest = did_you_mean(word, known); !nearest.empty()) return nearest;
  if (known.empty() || known.size() > kMostListedWords) return {};
  return fmt::format("; the choices are: {}", fmt::join(known, ", "));
}

}  // namespace weir
