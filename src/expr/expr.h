#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "core/field.h"
#include "core/value.h"
#include "expr/constant.h"

namespace weir {

/// The fact in hand.
inline constexpr int kThis = -1;
/// The stored entity, in an entity's `set`.
inline constexpr int kOld = -2;

/// Something that an expression reads from its surroundings.
struct Reference {
  enum class Part : std::uint8_t {
    field,   ///< `field` of a fact.
    time,    ///< `time(fact)`.
    output,  ///< The value named `field.path` by a `let`, `each`, `by` or `compute`.
  };

  int binding = kThis;  ///< The index of a condition in its rule, kThis or kOld.
  Part part = Part::field;
  Field field;

  auto operator<=>(const Reference&) const = default;
};

enum class Op : std::uint8_t {
  constant,
  name,       ///< `name`, as parsed. `resolve` leaves none.
  reference,  ///< `reference`.
  variable,   ///< `name`: the element in hand of an enclosing macro.
  member,     ///< The dotted path `name` in args[0].
  index,
  list,
  map,  ///< Keys and values by turns.
  negate,
  logical_not,
  logical_and,
  logical_or,
  conditional,
  add,
  subtract,
  multiply,
  divide,
  remainder,
  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
  in,
  call,   ///< The function `name`. For `x.f(y)`, x is args[0].
  macro,  ///< `name` is exists, all, filter or map; args are the list, the variable and the body.
};

struct Expr;
using ExprPtr = std::shared_ptr<const Expr>;

/// An immutable syntax tree. Once resolved, every subtree that reads nothing is one constant, and an
/// operand is "a constant" in the language's sense exactly if it is Op::constant.
struct Expr {
  Op op = Op::constant;
  std::string name;
  Reference reference;
  std::shared_ptr<const Constant> constant;
  std::vector<ExprPtr> args;
  std::size_t offset = 0;  ///< Bytes into the text that it was parsed from.
  std::size_t depth = 1;   ///< The levels of the tree, as `make_expr` counts them.

  const Value& value() const { return **constant; }
};

/// An expression cannot be parsed or resolved. The message is for the rule's author.
class ExprError : public std::runtime_error {
 public:
  ExprError(std::size_t offset, const std::string& message) : std::runtime_error(message), offset_(offset) {}
  std::size_t offset() const { return offset_; }

 private:
  std::size_t offset_;
};

ExprPtr make_constant(const Value& value, std::size_t offset = 0);
ExprPtr make_constant(std::shared_ptr<const Constant> constant, std::size_t offset);
ExprPtr make_reference(Reference reference);
ExprPtr field_of(int binding, Field field);
ExprPtr output_of(int binding, std::string name);
ExprPtr make_expr(Op op, std::vector<ExprPtr> args, std::string name = {}, std::size_t offset = 0);

/// The operands of nested `&&`, in order. None for a null pointer or the constant `true`.
std::vector<ExprPtr> conjuncts(const ExprPtr& expr);
/// The `&&` of the tests, or null if there are none.
ExprPtr conjunction(std::vector<ExprPtr> tests);
void for_each_reference(const Expr& expr, const std::function<void(const Reference&)>& visit);
ExprPtr replace_references(const ExprPtr& expr, const std::function<Reference(const Reference&)>& replace);
/// The first part of a tree, in written order, for which `test` holds; or null.
template <class Test>
const Expr* find_in_expr(const Expr& expr, const Test& test) {
  if (test(expr)) return &expr;
  for (const ExprPtr& argument : expr.args) {
    if (const Expr* found = find_in_expr(*argument, test)) return found;
  }
  return nullptr;
}

/// Whether it is the call `now()`.
inline bool is_clock(const Expr& expr) { return expr.op == Op::call && expr.name == "now"; }
inline bool reads_clock(const Expr& expr) { return find_in_expr(expr, is_clock) != nullptr; }

inline bool is_whole_fact(const Expr& expr) {
  return expr.op == Op::reference && expr.reference.part == Reference::Part::field &&
         expr.reference.field.path.empty();
}

/// A value as an expression would spell it, cut short if it is long.
std::string to_literal(const Value& value);
/// The expression as people write it, with long constants cut short. `name` spells a reference.
std::string to_string(const Expr& expr, const std::function<std::string(const Reference&)>& name);
/// Short text that is the same for two resolved expressions only if they compute the same.
std::string signature(const Expr& expr);

}  // namespace weir
