#include "core/json.h"
#include "expr/expression_limits.h"
#include "expr/operation.h"

namespace weir {

/// What an outermost macro shares with those inside it, whose work multiplies.
struct MacroBudget {
  std::size_t steps_left = kMaxMacroSteps;
  std::size_t arena_limit = 0;
  bool spent = false;
};

struct MacroFrame {
  Value element;
  const MacroFrame* outer;
  MacroBudget* budget;
};

namespace {

using Elements = std::span<const Value>;

/// Hands a macro's elements to its body, one by one.
class MacroLoop {
 public:
  explicit MacroLoop(Context& context)
      : context_(context),
        own_budget_{.arena_limit = context.arena->capacity() + kMaxMacroBytes},
        frame_{{}, context.macro, context.macro != nullptr ? context.macro->budget : &own_budget_} {
    context.macro = &frame_;
  }
  MacroLoop(const MacroLoop&) = delete;
  MacroLoop& operator=(const MacroLoop&) = delete;
  ~MacroLoop() { context_.macro = frame_.outer; }

  /// False once the budget is spent.
  bool enter(const Value& element) {
    MacroBudget& budget = *frame_.budget;
    budget.spent =
        budget.spent || budget.steps_left-- == 0 || context_.arena->capacity() > budget.arena_limit;
    frame_.element = element;
    return !budget.spent;
  }
  bool ran_out() const { return own_budget_.spent; }

 private:
  Context& context_;
  MacroBudget own_budget_;
  MacroFrame frame_;
};

template <bool kStopsAt>
Value search(Elements elements, const Operand& body, MacroLoop& loop, Context& context) {
  for (const Value& element : elements) {
    if (!loop.enter(element) || body.holds(context) == kStopsAt) return Value::of_bool(kStopsAt);
  }
  return Value::of_bool(!kStopsAt);
}

Value filter(Elements elements, const Operand& body, MacroLoop& loop, Context& context) {
  auto* const kept = context.arena->allocate<Value>(elements.size());
  std::size_t count = 0;
  for (const Value& element : elements) {
    if (!loop.enter(element)) break;
    if (body.holds(context)) kept[count++] = element;
  }
  return Value::of_list({kept, count});
}

Value transform(Elements elements, const Operand& body, MacroLoop& loop, Context& context) {
  auto* const results = context.arena->allocate<Value>(elements.size());
  for (std::size_t i = 0; i < elements.size(); ++i) {
    if (!loop.enter(elements[i])) return {};
    results[i] = body(context);
  }
  return within_limits(Value::of_list({results, elements.size()}), context);
}

template <auto kRun>
OperationPtr build_loop(Operands operands, const Value& over_null) {
  return make_operation([list = std::move(operands[0]), body = std::move(operands[2]),
                         over_null](Context& context) {
    const Value collection = list(context);
    if (collection.is_null()) return over_null;
    if (!collection.is_list() && !is_object(collection))
      return count_error(context, "a macro takes a list or a map");
    MacroLoop loop(context);
    const Value result = kRun(collection.is_list() ? collection.list() : keys_of(collection, *context.arena),
                              body, loop, context);
    return loop.ran_out() ? count_error(context, "the macro takes too many steps or too much memory")
                          : result;
  });
}

}  // namespace

OperationPtr build_macro(const Expr& expr, Operands operands) {
  if (expr.name == "exists") return build_loop<search<true>>(std::move(operands), Value::of_bool(false));
  if (expr.name == "all") return build_loop<search<false>>(std::move(operands), Value::of_bool(false));
  return expr.name == "filter" ? build_loop<filter>(std::move(operands), {})
                               : build_loop<transform>(std::move(operands), {});
}

OperationPtr build_variable(std::size_t macros_between) {
  return make_operation([macros_between](Context& context) {
    const MacroFrame* frame = context.macro;
    for (std::size_t i = 0; i < macros_between; ++i) frame = frame->outer;
    return frame->element;
  });
}

}  // namespace weir
