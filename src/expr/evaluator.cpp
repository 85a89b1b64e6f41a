#include "expr/evaluator.h"

#include <algorithm>

#include "expr/functions.h"

namespace weir {
namespace {

/// `&&` stops at the first operand that is false, and `||` at the first that is true.
template <bool kStopsAt>
OperationPtr build_logic(Operands operands) {
  return make_operation([operands = std::move(operands)](Context& context) {
    for (const Operand& operand : operands) {
      if (operand.holds(context) == kStopsAt) return Value::of_bool(kStopsAt);
    }
    return Value::of_bool(!kStopsAt);
  });
}

OperationPtr build_operation(const Expr& expr, Operands operands) {
  switch (expr.op) {
    case Op::constant:
      return make_operation([value = expr.value()](Context&) { return value; });
    case Op::member:
      return make_operation([object = std::move(operands[0]), path = std::string_view(expr.name)](
                                Context& context) { return lookup(object(context), path, *context.arena); });
    case Op::index:
      return build_index(expr, std::move(operands));
    case Op::list:
      return build_list(std::move(operands));
    case Op::map:
      return build_map(std::move(operands));
    case Op::logical_not:
      return make_operation([operand = std::move(operands[0])](Context& context) {
        return Value::of_bool(!operand.holds(context));
      });
    case Op::logical_and:
      return build_logic<false>(std::move(operands));
    case Op::logical_or:
      return build_logic<true>(std::move(operands));
    case Op::conditional:
      return make_operation([operands = std::move(operands)](Context& context) {
        return operands[operands[0].holds(context) ? 1 : 2](context);
      });
    case Op::negate:
    case Op::add:
    case Op::subtract:
    case Op::multiply:
    case Op::divide:
    case Op::remainder:
      return build_arithmetic(expr, std::move(operands));
    case Op::equal:
    case Op::not_equal:
    case Op::less:
    case Op::less_equal:
    case Op::greater:
    case Op::greater_equal:
      return build_comparison(expr, std::move(operands));
    case Op::in:
      return build_membership(expr, std::move(operands));
    case Op::call:
      return build_call(expr, std::move(operands));
    case Op::macro:
      return build_macro(expr, std::move(operands));
    case Op::name:
    case Op::reference:
    case Op::variable:
      break;
  }
  throw std::logic_error("the expression is not resolved");
}

class ExprCompiler {
 public:
  explicit ExprCompiler(const Locator& locate) : locate_(locate) {}

  OperationPtr compile(const Expr& expr) {
    if (expr.op == Op::variable)
      return build_variable(std::find(variables_.rbegin(), variables_.rend(), expr.name) -
                            variables_.rbegin());
    Operands operands;
    for (const ExprPtr& arg : expr.args) {
      if (expr.op == Op::macro && operands.size() == 1) variables_.push_back(arg->name);
      operands.push_back(compile_operand(*arg));
    }
    if (expr.op == Op::macro) variables_.pop_back();
    return build_operation(expr, std::move(operands));
  }

 private:
  Operand compile_operand(const Expr& expr) {
    if (expr.op == Op::constant) return Operand(expr.value());
    return expr.op == Op::reference ? Operand(locate_(expr.reference)) : Operand(compile(expr));
  }

  const Locator& locate_;
  std::vector<std::string_view> variables_;
};

}  // namespace

void prepare_constants(const Expr& expr) { build_operation(expr, Operands(expr.args.size())); }

Evaluator::Evaluator(const ExprPtr& expr, const Locator& locate) : present_(expr != nullptr) {
  if (!expr) return;
  if (expr->op == Op::reference) {
    location_ = locate(expr->reference);
    return;
  }
  const auto owner =
      std::make_shared<std::pair<ExprPtr, OperationPtr>>(expr, ExprCompiler(locate).compile(*expr));
  operation_ = {owner, owner->second.get()};
}

}  // namespace weir
