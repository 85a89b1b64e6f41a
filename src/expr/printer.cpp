#include <absl/strings/ascii.h>

#include <algorithm>

#include "core/json.h"
#include "core/time_text.h"
#include "core/unicode.h"
#include "expr/syntax.h"

namespace weir {
namespace {

constexpr std::size_t kLongestShownText = 80;
constexpr std::size_t kLongestShownCollection = 60;

std::string quote(std::string_view text) {
  std::string shown(
      text.substr(0, skip_characters(text.substr(0, 4 * kLongestShownText), kLongestShownText)));
  if (shown.size() < text.size()) shown += "...";
  if (std::ranges::none_of(shown, [](unsigned char c) { return c == '\'' || c < ' '; }))
    return "'" + shown + "'";
  std::string escaped;
  write_json_text(shown, escaped);
  return escaped;
}

void write_literal(const Value& value, std::string& out);
void write_literal(const Member& member, std::string& out) {
  out += quote(member.key.text()) + ": ";
  write_literal(member.value, out);
}

template <class Item>
void write_items(char open, std::span<const Item> items, char close, std::string& out) {
  out += open;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (i > 0) out += ", ";
    if (out.size() > kLongestShownCollection) {
      out += "... " + std::to_string(items.size() - i) + " more";
      break;
    }
    write_literal(items[i], out);
  }
  out += close;
}

void write_literal(const Value& value, std::string& out) {
  if (value.is_text()) {
    out += quote(value.text());
  } else if (value.is_list()) {
    write_items('[', value.list(), ']', out);
  } else if (value.kind() == Value::Kind::map) {
    write_items('{', value.map(), '}', out);
  } else if (value.kind() == Value::Kind::duration) {
    out += format_duration(value.integer());
  } else if (value.kind() == Value::Kind::time) {
    out += "timestamp('";
    write_time(value.integer(), out);
    out += "')";
  } else {
    write_json(value, out);
  }
}

const InfixOperator* infix_of(Op op) {
  const auto* const found = std::ranges::find(kInfixOperators, op, &InfixOperator::op);
  return found == kInfixOperators.end() ? nullptr : found;
}

Precedence precedence_of(const Expr& expr) {
  if (const InfixOperator* infix = infix_of(expr.op)) return infix->precedence;
  if (expr.op == Op::conditional) return Precedence::conditional;
  return expr.op == Op::negate || expr.op == Op::logical_not ? Precedence::prefix : Precedence::postfix;
}

std::string path_suffix(const std::string& path) {
  const auto is_plain = [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == '.' || c == '@'; };
  return std::ranges::all_of(path, is_plain) ? "." + path : "[" + quote(path) + "]";
}

class ExprPrinter {
 public:
  explicit ExprPrinter(const std::function<std::string(const Reference&)>& name) : name_(name) {}

  std::string print(const Expr& expr, Precedence least = Precedence::conditional) const {
    return precedence_of(expr) < least ? "(" + print_bare(expr) + ")" : print_bare(expr);
  }

 private:
  std::string print_bare(const Expr& expr) const {
    const std::span args(expr.args);
    switch (expr.op) {
      case Op::constant:
        return to_literal(expr.value());
      case Op::name:
      case Op::variable:
        return expr.name;
      case Op::reference:
        return name_(expr.reference);
      case Op::member:
        return print(*args[0], Precedence::postfix) + path_suffix(expr.name);
      case Op::index:
        return print(*args[0], Precedence::postfix) + "[" + print(*args[1]) + "]";
      case Op::list:
        return "[" + print_all(args) + "]";
      case Op::map:
        return "{" + print_all(args, ": ") + "}";
      case Op::negate:
      case Op::logical_not:
        return (expr.op == Op::negate ? "-" : "!") + print(*args[0], Precedence::prefix);
      case Op::conditional:
        return print(*args[0], Precedence::either) + " ? " + print(*args[1], Precedence::either) + " : " +
               print(*args[2]);
      case Op::call:
        return (expr.name == kTemplateFunction ? "concat" : expr.name) + "(" + print_all(args) + ")";
      case Op::macro:
        return print(*args[0], Precedence::postfix) + "." + expr.name + "(" + print_all(args.subspan(1)) +
               ")";
      default:
        return print_infix(*infix_of(expr.op), args);
    }
  }

  std::string print_infix(const InfixOperator& infix, std::span<const ExprPtr> args) const {
    const Precedence tighter = tighter_than(infix.precedence);
    std::string text;
    for (const ExprPtr& arg : args) {
      const bool chains = text.empty() && infix.precedence != Precedence::comparison;
      if (!text.empty()) text.append(" ").append(infix.spelling).append(" ");
      text += print(*arg, chains ? infix.precedence : tighter);
    }
    return text;
  }

  std::string print_all(std::span<const ExprPtr> args, const char* within_pair = ", ") const {
    std::string text;
    for (std::size_t i = 0; i < args.size(); ++i) {
      if (i > 0) text += i % 2 == 1 ? within_pair : ", ";
      text += print(*args[i]);
    }
    return text;
  }

  const std::function<std::string(const Reference&)>& name_;
};

}  // namespace

std::string to_literal(const Value& value) {
  std::string text;
  write_literal(value, text);
  return text;
}

std::string to_string(const Expr& expr, const std::function<std::string(const Reference&)>& name) {
  return ExprPrinter(name).print(expr);
}

}  // namespace weir
