#include "expr/resolve.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/number.h"
#include "expr/functions.h"
#include "expr/syntax.h"

namespace weir {
namespace {

bool is_constant(const ExprPtr& expr) { return expr->op == Op::constant; }

std::string join_path(std::string_view head, const std::string& tail) {
  return tail.empty() ? std::string(head) : fmt::format("{}.{}", head, tail);
}

/// Whether it reads no reference, no clock and no variable but its own.
bool is_closed(const Expr& expr, std::vector<std::string_view>& variables) {
  if (expr.op == Op::variable) return std::ranges::contains(variables, expr.name);
  if (expr.op == Op::reference || is_clock(expr)) return false;
  if (expr.op != Op::macro)
    return std::ranges::all_of(expr.args, [&](const ExprPtr& arg) { return is_closed(*arg, variables); });
  if (!is_closed(*expr.args[0], variables)) return false;
  variables.push_back(expr.args[1]->name);
  const bool closed = is_closed(*expr.args[2], variables);
  variables.pop_back();
  return closed;
}

bool can_fold(const Expr& expr) {
  if (expr.op != Op::macro) return std::ranges::all_of(expr.args, is_constant) && !reads_clock(expr);
  std::vector<std::string_view> variables;
  return is_closed(expr, variables);
}

/// Whether the constants among the operands before it mean that the next is never evaluated.
bool skips_next_operand(Op op, const std::vector<ExprPtr>& before) {
  if (before.empty()) return false;
  if (op == Op::conditional)
    return is_constant(before[0]) && before[0]->value().is_true() == (before.size() == 2);
  if (op != Op::logical_and && op != Op::logical_or) return false;
  return is_constant(before.back()) && before.back()->value().is_true() == (op == Op::logical_or);
}

ExprPtr time_of_fact(const Expr& argument, std::size_t offset) {
  if (!is_whole_fact(argument))
    throw ExprError(offset,
                    "`time` takes a fact, as in time(this); to read a value as a time, write timestamp(x)");
  return make_reference({.binding = argument.reference.binding, .part = Reference::Part::time});
}

void refuse_text_in_sum(const Expr& sum) {
  for (const ExprPtr& arg : sum.args) {
    if (is_constant(arg) && arg->value().is_text() && to_number(arg->value()).is_null())
      throw ExprError(sum.offset, "`+` adds numbers and joins lists; to join text, write concat(a, b)");
  }
}

class Resolver {
 public:
  explicit Resolver(const NameResolver& names) : names_(names) {}

  /// What `path` selects in `expr`.
  ExprPtr resolve(const ExprPtr& expr, const std::string& path = {}) {
    switch (expr->op) {
      case Op::constant:
      case Op::reference:
      case Op::variable:
        return select_path(expr, path);
      case Op::name:
        return resolve_name(*expr, path);
      case Op::member:
        return resolve(expr->args[0], join_path(expr->name, path));
      case Op::index:
        return resolve_index(*expr, path);
      default:
        return select_path(finish(*expr, resolve_operands(*expr)), path);
    }
  }

 private:
  ExprPtr resolve_name(const Expr& name, const std::string& path) {
    if (std::ranges::contains(variables_, name.name))
      return select_path(make_expr(Op::variable, {}, name.name, name.offset), path);
    auto placed = std::make_shared<Expr>(*names_({name.name, path, name.offset}));
    placed->offset = name.offset;
    return placed;
  }

  ExprPtr resolve_index(const Expr& index, const std::string& path) {
    const ExprPtr key = resolve(index.args[1]);
    if (is_constant(key) && key->value().is_text() && !key->value().text().empty())
      return resolve(index.args[0], join_path(key->value().text(), path));
    return select_path(finish(index, {resolve(index.args[0]), key}), path);
  }

  std::vector<ExprPtr> resolve_operands(const Expr& expr) {
    if (expr.op == Op::call) check_call(expr);
    const bool was_skipped = skipped_;
    std::vector<ExprPtr> args;
    for (const ExprPtr& arg : expr.args) {
      if (expr.op == Op::macro && args.size() == 1) variables_.push_back(arg->name);
      skipped_ = (expr.op == Op::conditional ? was_skipped : skipped_) || skips_next_operand(expr.op, args);
      args.push_back(resolve(arg));
    }
    if (expr.op == Op::macro) variables_.pop_back();
    skipped_ = was_skipped;
    return args;
  }

  ExprPtr finish(const Expr& parsed, std::vector<ExprPtr> args) const {
    if (parsed.op == Op::call && parsed.name == "time") return time_of_fact(*args[0], parsed.offset);
    ExprPtr expr = make_expr(parsed.op, std::move(args), parsed.name, parsed.offset);
    check_expression_depth(expr->depth, expr->offset);
    if (expr->op == Op::add) refuse_text_in_sum(*expr);
    if (can_fold(*expr)) return fold(expr);
    prepare_constants(*expr);
    return expr;
  }

  ExprPtr fold(const ExprPtr& expr) const {
    const Evaluator evaluator(expr, {});
    Arena arena;
    Context context{.arena = &arena};
    const Value value = evaluator(context);
    if (context.errors != 0 && !skipped_) {
      throw ExprError(expr->offset,
                      fmt::format("`{}` is always an error: {}", to_string(*expr, {}), context.last_error));
    }
    return make_constant(value, expr->offset);
  }

  const NameResolver& names_;
  std::vector<std::string_view> variables_;
  bool skipped_ = false;  ///< Inside an operand that is never evaluated, as in `vars.n > 0 ? 1 / vars.n : 0`.
};

}  // namespace

ExprPtr resolve(const ExprPtr& parsed, const NameResolver& names) { return Resolver(names).resolve(parsed); }

ExprPtr select_path(const ExprPtr& object, const std::string& path) {
  if (path.empty()) return object;
  if (is_constant(object)) return make_constant(object->constant->select(path), object->offset);
  if (object->op == Op::member)
    return make_expr(Op::member, object->args, join_path(object->name, path), object->offset);
  return make_expr(Op::member, {object}, path, object->offset);
}

}  // namespace weir
