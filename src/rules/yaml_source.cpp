#include "rules/yaml_source.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace weir {
namespace {

bool is_yaml_space(char byte) { return byte == ' ' || byte == '\n' || byte == '\t'; }

struct Escape {
  std::size_t source_bytes = 2;
  std::size_t visible_bytes = 1;  ///< Of what it stands for, those that are not white space.
};

Escape escape_at(std::string_view source) {
  const char letter = source.size() > 1 ? source[1] : '\n';
  if (is_yaml_space(letter) || letter == 'n' || letter == 't') return {2, 0};
  const std::size_t digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
  if (digits == 0 || source.size() < 2 + digits) return {};
  unsigned code = 0;
  std::from_chars(source.data() + 2, source.data() + 2 + digits, code, 16);
  if (code < 0x80) return {2 + digits, is_yaml_space(static_cast<char>(code)) ? 0U : 1U};
  return {2 + digits, code < 0x800 ? 2U : code < 0x10000 ? 3U : 4U};
}

/// A pattern for the line of a syntax error, whose one group is the place of the cause.
struct LikelyCause {
  LikelyCause(const std::string& line_pattern, std::string_view cause, bool quoting_helps = true)
      : pattern(line_pattern),
        message(quoting_helps ? fmt::format("{}; {}", cause, kQuotingAdvice) : std::string(cause)) {}

  RE2 pattern;
  std::string message;
};

const auto& likely_causes() {
  static const std::string key = R"(^[ -]*[\w.@-]+: +)";
  static const std::string value = R"((?:^ *- +|: +))";
  static const std::string flow = R"([\[{](?:.*[ ,])?[\w.@-]+: +[^\s"'\[{][^,\[\]{}]*?)";
  static const std::array<LikelyCause, 10> causes{{
      {"^(```)", "this is a Markdown code fence; remove it", false},
      {R"(^[ -]*(\t))", "YAML is indented with spaces, not tabs", false},
      {R"(^[ -]*(?:[\w.-]+:)?(\x{a0}))",
       "this is a no-break space, which YAML does not take as a space; use plain spaces", false},
      {value + "(!)", kTagMessage, false},
      {value + R"(([*@`%]|&&|[>|]=))", "YAML reserves this character at the start of a value"},
      {key + R"(((?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*') *[^\s#'"]))",
       "YAML ends a value that starts with a quote at the closing quote"},
      {key + R"((\[.*\]) *[^\s#\],}][^\]}]*$)", "YAML reads a value that starts with `[` as its own list"},
      {key + R"([^\s"'\[{#][^#]*?(:)(?: |$))", "YAML reads `: ` inside a value as the start of a map"},
      {flow + R"(([\[{?]))",
       "inside [ ] or { }, YAML reserves this character; put the whole value in double quotes", false},
      {R"((?:^ *- +|: +)("[^"]*$|'[^']*$))", "this quote is not closed", false},
  }};
  return causes;
}

/// These make a line into text that runs on, so the error shows only on the line after.
const auto& run_on_causes() {
  static const std::array<LikelyCause, 2> causes{{
      {R"(^[ -]*[\w.-]+(:)[^\s:/]+(?: |$))", kNoSpaceMessage, false},
      {R"(^(<<<<<<<|=======|>>>>>>>))", "this is the marker of a merge conflict; resolve it", false},
  }};
  return causes;
}

bool report_cause(std::span<const LikelyCause> causes, const SourceText& source, std::string_view line,
                  Diagnostics& diagnostics) {
  for (const LikelyCause& cause : causes) {
    re2::StringPiece place;
    if (RE2::PartialMatch({line.data(), line.size()}, cause.pattern, &place)) {
      diagnostics.error({&source, static_cast<std::size_t>(place.data() - source.text().data())},
                        cause.message);
      return true;
    }
  }
  return false;
}

}  // namespace

std::size_t skip_yaml_space(std::string_view source, std::size_t offset) {
  while (offset < source.size() && (is_yaml_space(source[offset]) || source[offset] == '#')) {
    offset = source[offset] == '#' ? source.find('\n', offset) : offset + 1;
  }
  return std::min(offset, source.size());
}

std::size_t end_of_quoted(std::string_view source, std::size_t start) {
  const char quote = source[start];
  for (std::size_t i = start + 1; i < source.size(); ++i) {
    const bool escapes = quote == '"' ? source[i] == '\\' : source.substr(i).starts_with("''");
    if (escapes) {
      ++i;
    } else if (source[i] == quote) {
      return i + 1;
    }
  }
  return std::string_view::npos;
}

// Folding and indentation change only white space, so the two are aligned by all the other bytes.
std::size_t end_of_text_prefix(const YamlNode& scalar, std::size_t length) {
  const std::string_view source = scalar.position.source->text();
  const std::string_view prefix = scalar.text.substr(0, length);
  std::size_t offset = scalar.position.offset;
  if (scalar.style == YamlNode::Style::plain && source.substr(offset).starts_with(prefix))
    return offset + prefix.size();
  if (scalar.style == YamlNode::Style::block) {
    offset = source.find('\n', offset);
  } else if (scalar.style != YamlNode::Style::plain) {
    ++offset;
  }
  auto left = prefix.size() - static_cast<std::size_t>(std::ranges::count_if(prefix, is_yaml_space));
  while (left > 0 && offset < source.size()) {
    Escape step{1, is_yaml_space(source[offset]) ? 0U : 1U};
    if (scalar.style == YamlNode::Style::double_quoted && source[offset] == '\\')
      step = escape_at(source.substr(offset));
    if (scalar.style == YamlNode::Style::single_quoted && source[offset] == '\'') step = {};
    offset += step.source_bytes;
    left -= std::min(left, step.visible_bytes);
  }
  return std::min(offset, source.size());
}

SourcePosition YamlNode::position_in_text(std::size_t offset) const {
  if (position.source == nullptr || !is_scalar() || text.empty()) return position;
  const std::string_view source = position.source->text();
  std::size_t place = end_of_text_prefix(*this, offset);
  if (text.find_first_not_of(" \t\n", offset) != std::string_view::npos) {
    while (place < source.size() && is_yaml_space(source[place])) ++place;
  }
  return {position.source, style == Style::block ? place : std::min(place, end)};
}

YamlNode::Kind plain_scalar_kind(std::string_view text) {
  const auto is_one_of = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::contains(words, text);
  };
  if (is_one_of({"", "~", "null", "Null", "NULL"})) return YamlNode::Kind::null;
  if (is_one_of({"true", "True", "TRUE", "false", "False", "FALSE"})) return YamlNode::Kind::boolean;
  if (text.front() > '9') return YamlNode::Kind::text;
  static const RE2 integer("[-+]?[0-9]+|0o[0-7]+|0x[0-9a-fA-F]+");
  static const RE2 real(
      R"([-+]?(?:(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?|\.(?:inf|Inf|INF))|\.(?:nan|NaN|NAN))");
  const re2::StringPiece piece(text.data(), text.size());
  if (RE2::FullMatch(piece, integer)) return YamlNode::Kind::integer;
  return RE2::FullMatch(piece, real) ? YamlNode::Kind::real : YamlNode::Kind::text;
}

void report_yaml_syntax(const SourcePosition& position, std::string_view parser_message,
                        Diagnostics& diagnostics) {
  const SourceText& source = *position.source;
  if (parser_message.starts_with("unknown escape")) {
    diagnostics.error({&source, source.text().rfind('\\', position.offset - 1)},
                      "in double quotes YAML reads a backslash as an escape; double it, or put the value, "
                      "without the double quotes, on the lines below a `>-`");
    return;
  }
  const std::string_view line = source.line_at(position.offset);
  const std::size_t line_start = source.line_start(source.line_of(position.offset));
  if (report_cause(likely_causes(), source, line, diagnostics) ||
      report_cause(run_on_causes(), source, line, diagnostics) ||
      (line_start > 0 &&
       report_cause(run_on_causes(), source, source.line_at(line_start - 1), diagnostics))) {
    return;
  }
  const bool in_flow = parser_message.contains("flow");
  diagnostics.error(position,
                    fmt::format("this is not valid YAML ({}); {}", parser_message,
                                in_flow ? "check the brackets and commas up to here"
                                        : "check the indentation, and that each key has `: ` after it"));
}

}  // namespace weir
