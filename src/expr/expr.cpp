#include "expr/expr.h"

#include <fmt/core.h>

#include <algorithm>

namespace weir {
namespace {

void add_conjuncts(const ExprPtr& expr, std::vector<ExprPtr>& found) {
  if (expr->op == Op::logical_and) {
    for (const ExprPtr& arg : expr->args) add_conjuncts(arg, found);
  } else if (expr->op != Op::constant || !expr->value().is_true()) {
    found.push_back(expr);
  }
}

}  // namespace

ExprPtr make_constant(const Value& value, std::size_t offset) {
  return make_constant(Constant::of(value), offset);
}

ExprPtr make_constant(std::shared_ptr<const Constant> constant, std::size_t offset) {
  return std::make_shared<const Expr>(Expr{.constant = std::move(constant), .offset = offset});
}

ExprPtr make_reference(Reference reference) {
  return std::make_shared<const Expr>(Expr{.op = Op::reference, .reference = std::move(reference)});
}

ExprPtr field_of(int binding, Field field) {
  return make_reference({binding, Reference::Part::field, std::move(field)});
}

ExprPtr output_of(int binding, std::string name) {
  return make_reference({binding, Reference::Part::output, {std::move(name)}});
}

ExprPtr make_expr(Op op, std::vector<ExprPtr> args, std::string name, std::size_t offset) {
  std::size_t below = 0;
  for (const ExprPtr& arg : args) below = std::max(below, arg->depth);
  return std::make_shared<const Expr>(
      Expr{.op = op, .name = std::move(name), .args = std::move(args), .offset = offset, .depth = below + 1});
}

std::vector<ExprPtr> conjuncts(const ExprPtr& expr) {
  std::vector<ExprPtr> found;
  if (expr) add_conjuncts(expr, found);
  return found;
}

ExprPtr conjunction(std::vector<ExprPtr> tests) {
  if (tests.size() <= 1) return tests.empty() ? nullptr : tests.front();
  return make_expr(Op::logical_and, std::move(tests));
}

void for_each_reference(const Expr& expr, const std::function<void(const Reference&)>& visit) {
  if (expr.op == Op::reference) visit(expr.reference);
  for (const ExprPtr& arg : expr.args) for_each_reference(*arg, visit);
}

ExprPtr replace_references(const ExprPtr& expr, const std::function<Reference(const Reference&)>& replace) {
  if (!expr || expr->op == Op::constant) return expr;
  auto changed = std::make_shared<Expr>(*expr);
  if (expr->op == Op::reference) changed->reference = replace(expr->reference);
  for (ExprPtr& arg : changed->args) arg = replace_references(arg, replace);
  return changed;
}

std::string signature(const Expr& expr) {
  if (expr.op == Op::constant) return expr.constant->signature();
  if (expr.op == Op::reference) {
    const auto& [binding, part, field] = expr.reference;
    return abbreviate(fmt::format("${},{},{},{}:{}", binding, static_cast<int>(part),
                                  static_cast<int>(field.type), field.path.size(), field.path));
  }
  std::string text = fmt::format("({},{}:{}", static_cast<int>(expr.op), expr.name.size(), expr.name);
  for (const ExprPtr& arg : expr.args) text += signature(*arg);
  return abbreviate(text + ')');
}

}  // namespace weir
