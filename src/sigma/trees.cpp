#include "sigma/trees.h"

#include <ranges>

namespace weir::tree {
namespace {

ExprPtr chain(Op op, std::vector<ExprPtr> tests) {
  if (tests.empty()) return boolean(op == Op::logical_and);
  return tests.size() == 1 ? tests.front() : make_expr(op, std::move(tests));
}

}  // namespace

ExprPtr text(std::string_view value) { return make_constant(Value::of_text(value)); }
ExprPtr integer(std::size_t value) { return make_constant(Value::of_unsigned(value)); }
ExprPtr boolean(bool value) { return make_constant(Value::of_bool(value)); }

ExprPtr one_or_list(const std::vector<Value>& values) {
  return make_constant(values.size() == 1 ? values.front() : Value::of_list(values));
}

ExprPtr one_or_list(const std::vector<std::string>& texts) {
  return one_or_list(std::vector(std::from_range, texts | std::views::transform(Value::of_text)));
}

ExprPtr read(std::string name, std::string path) {
  const ExprPtr whole = make_expr(Op::name, {}, std::move(name));
  return path.empty() ? whole : make_expr(Op::member, {whole}, std::move(path));
}

ExprPtr call(std::string function, std::vector<ExprPtr> args) {
  return make_expr(Op::call, std::move(args), std::move(function));
}

ExprPtr compare(Op op, ExprPtr left, ExprPtr right) {
  return make_expr(op, {std::move(left), std::move(right)});
}

ExprPtr is_among(ExprPtr subject, ExprPtr constants) {
  const Op op = constants->value().is_list() ? Op::in : Op::equal;
  return compare(op, std::move(subject), std::move(constants));
}

ExprPtr negation(ExprPtr test) { return make_expr(Op::logical_not, {std::move(test)}); }
ExprPtr all_of(std::vector<ExprPtr> tests) { return chain(Op::logical_and, std::move(tests)); }
ExprPtr any_of(std::vector<ExprPtr> tests) { return chain(Op::logical_or, std::move(tests)); }

ExprPtr on_binding(const ExprPtr& expr, const std::string& binding) {
  if (expr->op == Op::name && expr->name == "this") return read(binding);
  if (expr->args.empty()) return expr;
  auto changed = std::make_shared<Expr>(*expr);
  for (ExprPtr& arg : changed->args) arg = on_binding(arg, binding);
  return changed;
}

ExprDefinition placed(ExprPtr expr, const SourcePosition& position) {
  return {.parsed = std::move(expr), .source = {.position = position}};
}

NamedDefinition named(std::string name, ExprPtr expr, const SourcePosition& position) {
  return {{std::move(name), position}, placed(std::move(expr), position)};
}

}  // namespace weir::tree
