#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "core/value.h"
#include "expr/expr.h"

namespace weir {

struct MacroFrame;

/// What one thread evaluates against.
struct Context {
  const Value* fact = nullptr;
  const Value* registers = nullptr;
  Time now = 0;
  Arena* arena = nullptr;       ///< Takes results that need memory.
  std::uint64_t errors = 0;     ///< Goes up by one for each error.
  const char* last_error = "";  ///< The cause of the latest, such as "division by zero".
  const MacroFrame* macro = nullptr;

  /// Counts an error. `cause` is a literal.
  void note_error(const char* cause) {
    ++errors;
    last_error = cause;
  }
};

/// Counts an error, and gives the null that it comes to.
inline Value count_error(Context& context, const char* cause) {
  context.note_error(cause);
  return {};
}

inline Value out_of_range(Context& context) { return count_error(context, "the result is out of range"); }

/// Where a reference's value is at run time.
struct Location {
  enum class In : std::uint8_t { fact, registers };
  In in = In::fact;
  std::uint32_t index = 0;
};
using Locator = std::function<Location(const Reference&)>;

/// A step of a compiled expression.
class Operation {
 public:
  virtual ~Operation() = default;
  virtual Value evaluate(Context& context) const = 0;
  virtual bool holds(Context& context) const { return evaluate(context).is_true(); }
};

/// A compiled expression. Immutable, cheap to copy, and safe to share between threads.
class Evaluator {
 public:
  /// No expression: it holds, and must not be evaluated.
  Evaluator() = default;
  /// `expr` is resolved. `locate` is called for each reference, during this call only.
  Evaluator(const ExprPtr& expr, const Locator& locate);

  /// The result may point into the fact, the registers, the arena or this evaluator.
  Value operator()(Context& context) const {
    if (operation_) return operation_->evaluate(context);
    return (location_.in == Location::In::fact ? context.fact : context.registers)[location_.index];
  }
  bool holds(Context& context) const {
    return operation_ ? operation_->holds(context) : !present_ || (*this)(context).is_true();
  }
  explicit operator bool() const { return present_; }

 private:
  std::shared_ptr<const Operation> operation_;  ///< None for a bare reference, the commonest case.
  Location location_;
  bool present_ = false;
};

}  // namespace weir
