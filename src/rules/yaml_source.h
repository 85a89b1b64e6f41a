#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "rules/yaml.h"

// What yaml-cpp does not tell about a scalar or an error, read from the source text.

namespace weir {

/// Advice that ends the messages about text that YAML takes for its own syntax.
inline constexpr std::string_view kQuotingAdvice =
    "put the whole value in double quotes, or on the lines below a `>-`";

inline constexpr std::string_view kTagMessage =
    "YAML reads a leading `!` as a tag and drops it; write `not` instead, or put the whole value in double "
    "quotes";

inline constexpr std::string_view kNoSpaceMessage = "a key needs a plain space after its `:`";

/// The first offset from `offset` on that is not white space or a comment.
std::size_t skip_yaml_space(std::string_view source, std::size_t offset);

/// The offset after the closing quote of the scalar that opens at `start`, or npos.
std::size_t end_of_quoted(std::string_view source, std::size_t start);

/// The offset after the source of the first `length` bytes of a scalar's text.
std::size_t end_of_text_prefix(const YamlNode& scalar, std::size_t length);

/// The kind that the YAML 1.2 core schema gives a plain scalar.
YamlNode::Kind plain_scalar_kind(std::string_view text);

/// Reports a syntax error that yaml-cpp found at `position`, by its likely cause.
void report_yaml_syntax(const SourcePosition& position, std::string_view parser_message,
                        Diagnostics& diagnostics);

}  // namespace weir
