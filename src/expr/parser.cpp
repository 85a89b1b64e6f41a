#include "expr/parser.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "expr/expression_limits.h"
#include "expr/functions.h"
#include "expr/lexer.h"
#include "expr/syntax.h"

namespace weir {
namespace {

using TokenKind = ExprToken::Kind;

const InfixOperator* find_infix(std::string_view spelling) {
  const auto* const found = std::ranges::find(kInfixOperators, spelling, &InfixOperator::spelling);
  return found == kInfixOperators.end() ? nullptr : found;
}

ExprPtr make_node(Op op, std::size_t offset, std::vector<ExprPtr> args, std::string_view name = {}) {
  ExprPtr node = make_expr(op, std::move(args), std::string(name), offset);
  check_expression_depth(node->depth, offset);
  return node;
}

ExprPtr make_call(const ExprToken& name, std::vector<ExprPtr> args) {
  if (!std::ranges::contains(kMacroNames, name.spelling))
    return make_node(Op::call, name.offset, std::move(args), name.spelling);
  if (args.size() != 3 || args[1]->op != Op::name) {
    throw ExprError(name.offset,
                    fmt::format("`{0}` takes a list, a name for each element and an expression, as in "
                                "items.{0}(item, item.price > 5)",
                                name.spelling));
  }
  args[1] = make_node(Op::variable, args[1]->offset, {}, args[1]->name);
  return make_node(Op::macro, name.offset, std::move(args), name.spelling);
}

/// For a word that stands where an operator should.
std::string advice_on(std::string_view word) {
  const std::string lower = absl::AsciiStrToLower(std::string(word));
  if (find_infix(lower) != nullptr || lower == "not") return fmt::format("; write `{}` in lower case", lower);
  if (lower == "is") return "; write `==` or `!=`, as in `x == null`";
  if (lower == "like") return "; write `glob(text, 'pattern*')`";
  if (find_function(word) != nullptr) return fmt::format("; it is a function, so write `a.{}(b)`", word);
  return "; if this is text, put it in quotes";
}

class ExprParser {
 public:
  ExprParser(std::string_view text, std::size_t offset) : text_(text) {
    if (text.size() > kMaxExpressionBytes) {
      throw ExprError(0, fmt::format("the expression is longer than {} MiB; put long lists in `vars`",
                                     kMaxExpressionBytes / kMebibyte));
    }
    token_ = read_token(text, offset);
  }

  ExprPtr parse_to_end() {
    ExprPtr expr = parse();
    if (token_.kind != TokenKind::end) refuse_after_value("an operator");
    return expr;
  }

  /// Reads nothing past the closing brace, where plain text goes on.
  ExprPtr parse_to_brace(std::size_t opened_at, std::size_t& end) {
    ExprPtr expr = parse();
    if (token_.kind == TokenKind::end) throw ExprError(opened_at, "this `${` is never closed; add `}`");
    if (!at("}")) refuse_after_value("an operator or `}`");
    end = token_.end();
    return expr;
  }

 private:
  bool at(std::string_view spelling) const { return token_.spelling == spelling; }
  ExprToken advance() { return std::exchange(token_, read_token(text_, token_.end())); }
  bool take(std::string_view spelling) {
    if (!at(spelling)) return false;
    advance();
    return true;
  }
  bool next_is(std::string_view spelling) const {
    return read_token(text_, token_.end()).spelling == spelling;
  }

  [[noreturn]] void refuse(std::string_view expected, std::string_view advice = {}) const {
    if (token_.kind == TokenKind::end)
      throw ExprError(token_.offset, fmt::format("the expression ends where {} should be", expected));
    const std::string shown =
        token_.literal ? to_literal(token_.literal->value()) : std::string(token_.spelling);
    throw ExprError(token_.offset, fmt::format("expected {}, but found `{}`{}", expected, shown, advice));
  }
  [[noreturn]] void refuse_after_value(std::string_view expected) const {
    if (token_.literal && token_.spelling.starts_with('.'))
      refuse(expected, "; write an index in brackets, as in items[0]");
    refuse(expected, token_.kind == TokenKind::word && !at("not") ? advice_on(token_.spelling) : "");
  }

  void close(std::size_t opened_at, std::string_view bracket) {
    if (take(bracket)) return;
    if (token_.kind == TokenKind::end)
      throw ExprError(opened_at,
                      fmt::format("this `{}` is never closed; add `{}`", text_[opened_at], bracket));
    if (at(",") && text_[opened_at] == '(') refuse("`)`", "; a list goes in square brackets, as in [1, 2]");
    refuse_after_value(fmt::format("an operator or `{}`", bracket));
  }

  /// An expression whose operators all bind at least as tightly as `least`.
  ExprPtr parse(Precedence least = Precedence::conditional) {
    check_expression_depth(++depth_, token_.offset);
    ExprPtr left = parse_prefixed(least);
    while (const InfixOperator* infix = infix_in_hand()) {
      if (infix->precedence < least) break;
      left = parse_infix(*infix, std::move(left));
    }
    if (least == Precedence::conditional && at("?")) left = parse_branches(std::move(left));
    --depth_;
    return left;
  }

  const InfixOperator* infix_in_hand() const {
    return find_infix(at("not") && next_is("in") ? "in" : token_.spelling);
  }

  ExprPtr parse_infix(const InfixOperator& infix, ExprPtr left) {
    const std::size_t offset = token_.offset;
    const bool negated = take("not");
    std::vector<ExprPtr> args{std::move(left)};
    const InfixOperator* next = nullptr;
    do {
      advance();
      args.push_back(parse(tighter_than(infix.precedence)));
      next = infix_in_hand();
    } while (infix.precedence <= Precedence::both && next != nullptr && next->op == infix.op);
    if (infix.precedence == Precedence::comparison && next != nullptr &&
        next->precedence == Precedence::comparison)
      throw ExprError(token_.offset, "comparisons do not chain; write `a < b && b < c`, or add brackets");
    ExprPtr node = make_node(infix.op, offset, std::move(args));
    return negated ? make_node(Op::logical_not, offset, {node}) : node;
  }

  ExprPtr parse_branches(ExprPtr condition) {
    const std::size_t offset = advance().offset;
    ExprPtr first = parse();
    if (!take(":")) refuse("the `:` of `condition ? a : b`");
    return make_node(Op::conditional, offset, {std::move(condition), std::move(first), parse()});
  }

  ExprPtr parse_prefixed(Precedence least) {
    const std::size_t offset = token_.offset;
    if (take("not"))
      return make_node(Op::logical_not, offset, {parse(std::max(least, Precedence::negation))});
    if (take("!")) return make_node(Op::logical_not, offset, {parse(Precedence::prefix)});
    if (take("-")) return make_node(Op::negate, offset, {parse(Precedence::prefix)});
    ExprPtr value = parse_primary();
    while (at(".") || at("["))
      value = at(".") ? parse_member(std::move(value)) : parse_index(std::move(value));
    return value;
  }

  ExprPtr parse_member(ExprPtr object) {
    advance();
    if (token_.kind != TokenKind::word) refuse("a name after `.`");
    const ExprToken name = advance();
    if (at("(")) return make_call(name, parse_items(")", {std::move(object)}));
    return make_node(Op::member, name.offset, {std::move(object)}, name.spelling);
  }

  ExprPtr parse_index(ExprPtr object) {
    const std::size_t offset = advance().offset;
    ExprPtr index = parse();
    close(offset, "]");
    return make_node(Op::index, offset, {std::move(object), std::move(index)});
  }

  ExprPtr parse_primary() {
    const std::size_t offset = token_.offset;
    if (token_.kind == TokenKind::literal) return advance().literal;
    if (token_.kind == TokenKind::word) return parse_word();
    if (at("[")) return make_node(Op::list, offset, parse_items("]"));
    if (at("{")) return make_node(Op::map, offset, parse_items("}"));
    if (!take("(")) refuse("a value");
    ExprPtr inner = parse();
    close(offset, ")");
    return inner;
  }

  ExprPtr parse_word() {
    if (find_infix(token_.spelling) != nullptr)
      refuse("a value", fmt::format("; a field of that name is written this['{}']", token_.spelling));
    const ExprToken word = advance();
    if (word.spelling == "true" || word.spelling == "false")
      return make_constant(Value::of_bool(word.spelling == "true"), word.offset);
    if (word.spelling == "null") return make_constant(Value(), word.offset);
    // As fields these would be null, and the rule would silently never fire.
    for (const auto& [wrong, right] : {std::pair{"True", "true"},
                                       {"TRUE", "true"},
                                       {"False", "false"},
                                       {"FALSE", "false"},
                                       {"None", "null"},
                                       {"NULL", "null"}}) {
      if (word.spelling == wrong)
        throw ExprError(
            word.offset,
            fmt::format("write `{1}`, not `{0}`; a field of that name is written this['{0}']", wrong, right));
    }
    return at("(") ? make_call(word, parse_items(")")) : make_node(Op::name, word.offset, {}, word.spelling);
  }

  /// From the opening bracket in hand to `bracket`. Braces hold pairs.
  std::vector<ExprPtr> parse_items(std::string_view bracket, std::vector<ExprPtr> items = {}) {
    const std::size_t offset = advance().offset;
    while (!at(bracket) && token_.kind != TokenKind::end) {
      items.push_back(parse());
      if (bracket == "}") {
        if (!take(":")) refuse("`:` and a value");
        items.push_back(parse());
      }
      if (!take(",")) break;
    }
    close(offset, bracket);
    return items;
  }

  std::string_view text_;
  ExprToken token_;
  std::size_t depth_ = 0;
};

}  // namespace

void check_expression_depth(std::size_t depth, std::size_t offset) {
  if (depth <= kMaxExpressionDepth) return;
  throw ExprError(offset, fmt::format("the expression is more than {} levels deep; split it with `let`",
                                      kMaxExpressionDepth));
}

ExprPtr parse_expression(std::string_view text) {
  if (read_token(text, 0).kind == TokenKind::end) throw ExprError(0, "the expression is empty");
  return ExprParser(text, 0).parse_to_end();
}

ExprPtr parse_template(std::string_view text) {
  std::vector<ExprPtr> parts;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t open = std::min(text.find("${", at), text.size());
    if (open > at) parts.push_back(make_constant(Value::of_text(text.substr(at, open - at)), at));
    if (open == text.size()) break;
    parts.push_back(ExprParser(text, open + 2).parse_to_brace(open, at));
  }
  return make_node(Op::call, 0, std::move(parts), kTemplateFunction);
}

}  // namespace weir
