#pragma once

#include <memory>
#include <stdexcept>
#include <vector>

#include "expr/evaluator.h"

// The parts that a compiled expression is made of. Its Evaluator keeps the syntax tree, and so every
// constant, alive for as long as they live.

namespace weir {

using OperationPtr = std::unique_ptr<const Operation>;

/// What an operation reads. A reference or a constant costs no call.
class Operand {
 public:
  Operand() = default;
  explicit Operand(const Value& constant) : constant_(constant) {}
  explicit Operand(Location location)
      : index_(location.index),
        source_(location.in == Location::In::fact ? Source::fact : Source::registers) {}
  explicit Operand(OperationPtr operation) : operation_(std::move(operation)), source_(Source::operation) {}

  Value operator()(Context& context) const {
    if (source_ == Source::fact) return context.fact[index_];
    if (source_ == Source::registers) return context.registers[index_];
    return source_ == Source::constant ? constant_ : operation_->evaluate(context);
  }
  bool holds(Context& context) const {
    return source_ == Source::operation ? operation_->holds(context) : (*this)(context).is_true();
  }

 private:
  enum class Source : std::uint8_t { fact, registers, constant, operation };

  Value constant_;
  OperationPtr operation_;
  std::uint32_t index_ = 0;
  Source source_ = Source::constant;
};

/// One for each of an Expr's args.
using Operands = std::vector<Operand>;

/// An operation from a function of `Context&` that gives a Value.
template <class Compute>
OperationPtr make_operation(Compute compute) {
  class Computed final : public Operation {
   public:
    explicit Computed(Compute function) : compute_(std::move(function)) {}
    Value evaluate(Context& context) const override { return compute_(context); }
    bool holds(Context& context) const override { return compute_(context).is_true(); }

   private:
    Compute compute_;
  };
  return std::make_unique<const Computed>(std::move(compute));
}

/// `Constant::prepared` of a constant argument. Throws ExprError.
template <class T>
const T* prepare(const Expr& argument) {
  try {
    return &argument.constant->prepared<T>();
  } catch (const std::invalid_argument& error) {
    throw ExprError(argument.offset, error.what());
  }
}

/// Prepares the constant operands of a resolved expression's top operation. Throws ExprError.
void prepare_constants(const Expr& expr);

OperationPtr build_comparison(const Expr& expr, Operands operands);
OperationPtr build_membership(const Expr& expr, Operands operands);
OperationPtr build_arithmetic(const Expr& expr, Operands operands);
OperationPtr build_list(Operands operands);
OperationPtr build_map(Operands operands);
OperationPtr build_index(const Expr& expr, Operands operands);
OperationPtr build_macro(const Expr& expr, Operands operands);
/// `macros_between` counts the macros between the variable and the one that names it.
OperationPtr build_variable(std::size_t macros_between);

/// A list or map just built, or an error if it is too large or too deep.
Value within_limits(const Value& collection, Context& context);
Value join_lists(std::span<const Value> first, std::span<const Value> second, Context& context);

}  // namespace weir
