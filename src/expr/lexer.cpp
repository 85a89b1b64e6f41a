#include "expr/lexer.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "core/number.h"
#include "core/time_text.h"
#include "core/unicode.h"

namespace weir {
namespace {

using TokenKind = ExprToken::Kind;
constexpr std::size_t kNotFound = std::string_view::npos;

/// Longer spellings come first. One with advice is a mistake.
struct Symbol {
  std::string_view spelling;
  std::string_view advice;
};
constexpr std::array<Symbol, 19> kLongOrWrongSymbols{{
    {"===", "write `==`"},
    {"!==", "write `!=`"},
    {"=~", "write `matches(text, 'pattern')`"},
    {"!~", "write `!matches(text, 'pattern')`"},
    {"<>", "write `!=`"},
    {"=>", "write `>=`"},
    {"=<", "write `<=`"},
    {"??", "write `coalesce(a, b)`"},
    {"**", "there is no power operator"},
    {"=="},
    {"!="},
    {"<="},
    {">="},
    {"&&"},
    {"||"},
    {"=", "write `==` to compare"},
    {"&", "write `&&` or `and`"},
    {"|", "write `||` or `or`"},
    {"#", "a comment inside an expression starts with `//`"},
}};
constexpr std::string_view kShortSymbols = "()[]{}.,?:+-*/%<>!";

bool is_word_character(char c) { return absl::ascii_isalnum(c) || c == '_'; }
bool is_quote(char c) { return c == '\'' || c == '"'; }

std::string describe_stray(std::string_view rest) {
  const Character character = first_character(rest);
  const std::string_view shown = rest.substr(0, character.bytes);
  const auto code = static_cast<std::uint32_t>(character.code);
  if (!character.valid) return "this is not UTF-8; save the file as UTF-8";
  if (code >= 0x2018 && code <= 0x201f)
    return fmt::format("`{}` is a typographic quote; write a straight ' or \"", shown);
  if ((code >= 0x2010 && code <= 0x2015) || code == 0x2212)
    return fmt::format("`{}` is a typographic dash; write `-`", shown);
  if (code < ' ' || code == 0x7f || code == 0xfeff || (code >= 0x200b && code <= 0x200f) ||
      trim_space(shown).empty())
    return fmt::format("there is an invisible character here (U+{:04X}); delete it or write a plain space",
                       code);
  if (code == '$') return "unexpected `$`; write a name bare, since `${...}` belongs only in a message";
  return fmt::format(
      "unexpected `{}`; put text in quotes, and write a field with an unusual name as this['name']", shown);
}

class ExprLexer {
 public:
  ExprLexer(std::string_view text, std::size_t offset) : text_(text), at_(offset) {}

  ExprToken read() {
    skip_space_and_comments();
    start_ = at_;
    if (at_ == text_.size()) return finish(TokenKind::end);
    if (is_quote(peek())) return read_text(peek() == '\'');
    if ((peek() == 'r' || peek() == 'R') && is_quote(peek(1))) {
      ++at_;
      return read_text(true);
    }
    if (absl::ascii_isdigit(peek()) || (peek() == '.' && absl::ascii_isdigit(peek(1)))) return read_number();
    if (!is_word_character(peek()) && (peek() != '@' || !is_word_character(peek(1)))) return read_symbol();
    ++at_;
    while (is_word_character(peek())) ++at_;
    return finish(TokenKind::word);
  }

 private:
  char peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
  std::string_view rest() const { return text_.substr(at_); }
  std::string_view spelling() const { return text_.substr(start_, at_ - start_); }
  ExprToken finish(TokenKind kind) const { return {kind, spelling(), start_}; }
  ExprToken finish(const Value& value) const {
    return {TokenKind::literal, spelling(), start_, make_constant(value, start_)};
  }

  void skip_space_and_comments() {
    while (true) {
      while (absl::ascii_isspace(peek())) ++at_;
      if (!rest().starts_with("//")) return;
      at_ = std::min(text_.find('\n', at_), text_.size());
    }
  }

  ExprToken read_symbol() {
    for (const auto& [symbol, advice] : kLongOrWrongSymbols) {
      if (!rest().starts_with(symbol)) continue;
      if (!advice.empty()) throw ExprError(at_, fmt::format("`{}` is not an operator; {}", symbol, advice));
      at_ += symbol.size();
      return finish(TokenKind::symbol);
    }
    if (!kShortSymbols.contains(peek())) throw ExprError(at_, describe_stray(rest()));
    ++at_;
    return finish(TokenKind::symbol);
  }

  ExprToken read_number() {
    const bool is_hex = rest().starts_with("0x") || rest().starts_with("0X");
    do {
      const bool signed_exponent =
          !is_hex && absl::ascii_tolower(peek()) == 'e' && (peek(1) == '+' || peek(1) == '-');
      at_ += signed_exponent ? 2 : 1;
    } while (is_word_character(peek()) || (peek() == '.' && absl::ascii_isdigit(peek(1))));

    std::string_view digits = spelling();
    if (const std::optional<Duration> duration = parse_duration(digits))
      return finish(Value::of_duration(*duration));
    if (absl::ascii_tolower(digits.back()) == 'u') digits.remove_suffix(1);
    if (is_hex) {
      std::uint64_t integer = 0;
      if (parse_fully(digits.substr(2), integer, 16)) return finish(Value::of_unsigned(integer));
    } else if (const Value number = parse_number(digits); !number.is_null()) {
      const bool is_huge_integer =
          number.kind() == Value::Kind::real && digits.find_first_of(".eE") == kNotFound;
      return finish(is_huge_integer ? Value::of_text(digits) : number);
    }
    throw ExprError(
        start_, fmt::format("`{}` is not a number, or a duration such as 250ms, 30s, 1h30m or 7d, or it is "
                            "too large; if it is text, put it in quotes",
                            spelling()));
  }

  ExprToken read_text(bool raw) {
    const char mark = peek();
    const std::string quote(peek(1) == mark && peek(2) == mark ? 3 : 1, mark);
    at_ += quote.size();
    std::string text;
    while (!rest().starts_with(quote)) {
      if (at_ == text_.size()) {
        throw ExprError(start_,
                        fmt::format("this quote is never closed; end the text with a straight {}", quote));
      }
      if (!raw && peek() == '\\' && at_ + 1 < text_.size()) {
        read_escape(text);
      } else {
        text += text_[at_++];
      }
    }
    at_ += quote.size();
    if (mark == '\'' && text.ends_with('\\') && is_word_character(peek()))
      throw ExprError(at_ - 2,
                      "a backslash escapes nothing in single quotes; put text that holds ' in double quotes");
    return finish(Value::of_text(text));
  }

  void read_escape(std::string& text) {
    constexpr std::string_view kLetters = "abfnrtv\\'\"`?";
    constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v\\'\"`?";
    const char letter = peek(1);
    if (const std::size_t found = kLetters.find(letter); found != kNotFound) {
      text += kMeanings[found];
      at_ += 2;
    } else if (letter == 'x' || letter == 'X') {
      append_character(read_code(2, 2, 16), text);
    } else if (letter == 'u' || letter == 'U') {
      append_character(read_code(2, letter == 'u' ? 4 : 8, 16), text);
    } else {
      append_character(read_code(1, 3, 8), text);
    }
  }

  char32_t read_code(std::size_t prefix, std::size_t count, int base) {
    const std::string_view digits = rest().substr(prefix, count);
    std::uint32_t code = 0;
    if (digits.size() != count || !parse_fully(digits, code, base) || code > 0x10ffff ||
        (code >= 0xd800 && code <= 0xdfff)) {
      throw ExprError(
          at_, fmt::format("`{}` does not start a valid escape; double the backslash, or use single quotes, "
                           "which keep backslashes as they are",
                           rest().substr(0, 1 + first_character(rest().substr(1)).bytes)));
    }
    at_ += prefix + count;
    return code;
  }

  std::string_view text_;
  std::size_t at_;
  std::size_t start_ = 0;
};

}  // namespace

ExprToken read_token(std::string_view text, std::size_t offset) { return ExprLexer(text, offset).read(); }

}  // namespace weir
