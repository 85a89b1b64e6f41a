#pragma once

#include <array>
#include <string_view>

#include "expr/expr.h"

// What reading and printing expressions share.

namespace weir {

/// From loosest to tightest.
enum class Precedence : std::uint8_t {
  conditional,
  either,
  both,
  negation,
  comparison,
  sum,
  product,
  prefix,
  postfix
};

inline Precedence tighter_than(Precedence precedence) {
  return static_cast<Precedence>(static_cast<int>(precedence) + 1);
}

struct InfixOperator {
  std::string_view spelling;
  Op op;
  Precedence precedence;
};

inline constexpr std::array<InfixOperator, 16> kInfixOperators{{
    {"||", Op::logical_or, Precedence::either},
    {"or", Op::logical_or, Precedence::either},
    {"&&", Op::logical_and, Precedence::both},
    {"and", Op::logical_and, Precedence::both},
    {"==", Op::equal, Precedence::comparison},
    {"!=", Op::not_equal, Precedence::comparison},
    {"<", Op::less, Precedence::comparison},
    {"<=", Op::less_equal, Precedence::comparison},
    {">", Op::greater, Precedence::comparison},
    {">=", Op::greater_equal, Precedence::comparison},
    {"in", Op::in, Precedence::comparison},
    {"+", Op::add, Precedence::sum},
    {"-", Op::subtract, Precedence::sum},
    {"*", Op::multiply, Precedence::product},
    {"/", Op::divide, Precedence::product},
    {"%", Op::remainder, Precedence::product},
}};

inline constexpr std::array<std::string_view, 4> kMacroNames{"exists", "all", "filter", "map"};

/// The function that a template calls, which no expression can name.
inline constexpr std::string_view kTemplateFunction = "${}";

/// Throws ExprError if `depth` is over the limit.
void check_expression_depth(std::size_t depth, std::size_t offset);

}  // namespace weir
