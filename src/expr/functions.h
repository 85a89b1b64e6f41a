#pragma once

#include <array>
#include <span>
#include <string_view>

#include "expr/operation.h"

namespace weir {

struct Function {
  static constexpr std::size_t kAnyNumber = SIZE_MAX;

  /// A call, as messages show it. The name is what comes before the bracket.
  std::string_view usage;
  std::size_t least_arguments;
  std::size_t most_arguments;
  OperationPtr (*build)(const Expr& call, Operands operands);

  std::string_view name() const { return usage.substr(0, usage.find('(')); }
};

std::span<const Function> general_functions();
std::span<const Function> field_functions();
std::span<const Function> text_functions();
std::span<const Function> text_test_functions();
std::span<const Function> time_and_place_functions();

/// Null if there is none.
const Function* find_function(std::string_view name);
/// Throws ExprError for an unknown function or a wrong number of arguments.
void check_call(const Expr& call);
OperationPtr build_call(const Expr& call, Operands operands);

using Arguments = std::span<const Value>;
using FunctionBody = Value (*)(Arguments arguments, Context& context);

/// The body is called with every argument's value.
OperationPtr build_eager(FunctionBody body, Operands operands);
/// As `build_eager`, but a null argument gives null without a call. It takes one to four arguments.
OperationPtr build_strict(FunctionBody body, Operands operands);

template <FunctionBody kBody>
OperationPtr eager(const Expr& /*call*/, Operands operands) {
  return build_eager(kBody, std::move(operands));
}
template <FunctionBody kBody>
OperationPtr strict(const Expr& /*call*/, Operands operands) {
  return build_strict(kBody, std::move(operands));
}

}  // namespace weir
