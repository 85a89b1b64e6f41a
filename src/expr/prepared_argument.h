#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "expr/operation.h"

namespace weir {

/// `T(text)` for a pattern or zone that is known only at run time, or null if it is refused. It is valid
/// until this thread's next call.
template <class T>
const T* prepare_at_run_time(std::string_view text) {
  constexpr std::size_t kMostKept = 256;
  constexpr std::size_t kLongestText = 16'384;
  thread_local std::map<std::string, std::optional<T>, std::less<>> kept;
  if (text.size() > kLongestText) return nullptr;
  auto found = kept.find(text);
  if (found == kept.end()) {
    if (kept.size() == kMostKept) kept.clear();
    found = kept.try_emplace(std::string(text)).first;
    try {
      found->second.emplace(Value::of_text(text));
    } catch (const std::invalid_argument&) {
      return nullptr;
    }
  }
  return found->second ? &*found->second : nullptr;
}

/// A call of two arguments whose second is text that must first become a T: once if it is constant.
/// `kApply` is a `Value(const Value& first, const T& second, Context&)`. A null argument gives null.
template <class T, auto kApply>
OperationPtr build_with_prepared(const Expr& call, Operands operands) {
  const T* const constant = call.args[1]->op == Op::constant ? prepare<T>(*call.args[1]) : nullptr;
  return make_operation([constant, operands = std::move(operands)](Context& context) {
    const Value first = operands[0](context);
    if (first.is_null()) return first;
    if (constant != nullptr) return kApply(first, *constant, context);
    const Value second = operands[1](context);
    if (second.is_null()) return second;
    const T* const prepared = second.is_text() ? prepare_at_run_time<T>(second.text()) : nullptr;
    return prepared != nullptr ? kApply(first, *prepared, context)
                               : count_error(context, "the pattern or zone is not valid");
  });
}

}  // namespace weir
