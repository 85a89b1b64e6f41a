#include "rules/load_expression.h"

#include <fmt/format.h>

#include <algorithm>

#include "expr/parser.h"
#include "rules/yaml_source.h"

namespace weir {
namespace {

/// What follows a plain scalar, from the first byte that is not a space.
std::string_view source_after(const YamlNode& node) {
  if (node.style != YamlNode::Style::plain) return {};
  const std::string_view source = node.position.source->text();
  return source.substr(std::min(source.find_first_not_of(" \t", node.end), source.size()));
}

bool leaves_something_open(std::string_view text) {
  const auto count = [&](char byte) { return std::ranges::count(text, byte); };
  return count('\'') % 2 != 0 || count('"') % 2 != 0 || count('(') > count(')');
}

SourcePosition start_of(std::string_view rest, const YamlNode& node) {
  return {node.position.source, node.position.source->text().size() - rest.size()};
}

void report_syntax(const ExprError& error, const YamlNode& node, bool may_be_text, Diagnostics& diagnostics) {
  const std::string_view rest = source_after(node);
  if (leaves_something_open(node.text) && rest.starts_with('#')) {
    diagnostics.error(
        start_of(rest, node),
        fmt::format("YAML reads ` #` as a comment, which cuts this expression short; {}", kQuotingAdvice));
  } else if (leaves_something_open(node.text) && rest.starts_with(',')) {
    diagnostics.error(
        start_of(rest, node),
        "inside [ ] or { }, YAML ends a value at a comma, which cuts this expression short; put the "
        "whole value in double quotes");
  } else {
    diagnostics.error(node.position_in_text(error.offset()),
                      error.what() + (may_be_text ? literal_text_advice(node) : ""));
  }
}

ExprDefinition load_scalar(const YamlNode& node, std::string_view what, bool may_be_text,
                           Diagnostics& diagnostics) {
  ExprDefinition expr{.source = node};
  if (!node.is_scalar() || node.is_blank()) {
    expr.source = {.kind = YamlNode::Kind::invalid, .position = node.position};
    report_expected(node, what, "an expression such as `kind == 'login' && ok`", diagnostics);
  } else if (node.kind != YamlNode::Kind::text) {
    Arena arena;
    expr.parsed = make_constant(read_value(node, arena, diagnostics));
  } else {
    try {
      expr.parsed = parse_expression(node.text);
    } catch (const ExprError& error) {
      report_syntax(error, node, may_be_text, diagnostics);
    }
  }
  return expr;
}

}  // namespace

ExprDefinition load_expression(const YamlNode& node, std::string_view what, Diagnostics& diagnostics) {
  return load_scalar(node, what, false, diagnostics);
}

std::optional<ExprDefinition> load_expression_at(const YamlMap& map, std::string_view key,
                                                 Diagnostics& diagnostics) {
  const YamlNode* node = map.find(key);
  if (node == nullptr) return std::nullopt;
  return load_expression(*node, fmt::format("`{}`", key), diagnostics);
}

ExprDefinition load_value_expression(const YamlNode& node, Diagnostics& diagnostics) {
  if (!node.is_list() && !node.is_map()) return load_scalar(node, "the value", true, diagnostics);
  ExprDefinition expr{.source = node};
  for (const YamlEntry& entry : node.entries)
    expr.parts.push_back(load_value_expression(entry.value, diagnostics));
  for (const YamlNode& item : node.items) {
    expr.parts.push_back(load_value_expression(item, diagnostics));
    // The items after a wrong one may be the rest of it, cut off at a comma.
    if (item.in_flow && item.is_scalar() && !expr.parts.back().parsed) break;
  }
  return expr;
}

std::vector<NamedDefinition> load_named_expressions(const YamlMap& map, std::string_view key,
                                                    Diagnostics& diagnostics) {
  std::vector<NamedDefinition> named;
  for (const auto& [name, value] : map.entries(key)) {
    if (name.text.empty()) diagnostics.error(name.position, "a name cannot be empty");
    named.push_back({{std::string(name.text), name.position}, load_value_expression(value, diagnostics)});
  }
  return named;
}

ExprDefinition load_message(const YamlNode& node, Diagnostics& diagnostics) {
  const std::optional<std::string> text = read_text(node, "`message`", diagnostics);
  if (!text) return {.source = {.kind = YamlNode::Kind::invalid}};
  ExprDefinition message{.source = node};
  // A comment is written "# like this"; "order #${id}" is a message that has lost its end.
  if (const std::string_view rest = source_after(node);
      rest.starts_with('#') && rest.size() > 1 && rest[1] > ' ' && rest[1] != '#') {
    diagnostics.error(start_of(rest, node),
                      "YAML reads ` #` as a comment, which cuts this message short; put the "
                      "message in double quotes, or a space after the `#`");
    return message;
  }
  try {
    message.parsed = parse_template(*text);
  } catch (const ExprError& error) {
    diagnostics.error(node.position_in_text(error.offset()), error.what());
  }
  return message;
}

std::string literal_text_advice(const YamlNode& node) {
  constexpr std::size_t kLongest = 80;
  const bool is_quoted =
      node.style == YamlNode::Style::single_quoted || node.style == YamlNode::Style::double_quoted;
  if (node.text.size() > kLongest ||
      node.text.find_first_of(is_quoted ? "'\"\\(\n" : "'\"\\(\n.=<>+*") != std::string_view::npos) {
    return {};
  }
  return fmt::format(" (if it is meant as text, write \"'{}'\"{})", node.text,
                     is_quoted ? ": YAML takes the outer quotes" : "");
}

}  // namespace weir
