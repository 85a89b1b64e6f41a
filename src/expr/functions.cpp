#include "expr/functions.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "core/suggest.h"
#include "expr/syntax.h"

namespace weir {
namespace {

constexpr std::size_t kMostOnStack = 4;

const std::map<std::string_view, const Function*>& functions_by_name() {
  static const auto by_name = [] {
    std::map<std::string_view, const Function*> found;
    for (const auto group : {general_functions(), field_functions(), text_functions(), text_test_functions(),
                             time_and_place_functions()}) {
      for (const Function& function : group) found.emplace(function.name(), &function);
    }
    return found;
  }();
  return by_name;
}

std::string advice_on_unknown(std::string_view name) {
  static const std::map<std::string_view, std::string_view> kNamesElsewhere{
      {"len", "size"},      {"length", "size"},         {"lowerAscii", "lower"},  {"toLowerCase", "lower"},
      {"toLower", "lower"}, {"upperAscii", "upper"},    {"toUpperCase", "upper"}, {"toUpper", "upper"},
      {"str", "string"},    {"float", "double"},        {"uint", "int"},          {"includes", "contains"},
      {"regex", "matches"}, {"any", "exists"},          {"substr", "substring"},  {"strip", "trim"},
      {"getHours", "hour"}, {"getDayOfWeek", "weekday"}};
  constexpr std::array<std::string_view, 8> kAggregates{"count",  "avg",    "stddev",  "distinct",
                                                        "oldest", "newest", "collect", "percentile"};
  if (const auto found = kNamesElsewhere.find(name); found != kNamesElsewhere.end())
    return fmt::format("; did you mean `{}`?", found->second);
  if (std::ranges::contains(kAggregates, name))
    return "; it is an aggregate, which is written as a whole entry of `compute`";
  std::vector names(std::from_range, kMacroNames);
  names.append_range(std::views::keys(functions_by_name()));
  return did_you_mean(name, names);
}

std::string describe_argument_count(const Function& function) {
  const auto& [usage, least, most, build] = function;
  if (least == most) return least == 1 ? "1 argument" : fmt::format("{} arguments", least);
  return most == Function::kAnyNumber ? fmt::format("{} or more arguments", least)
                                      : fmt::format("{} or {} arguments", least, most);
}

}  // namespace

const Function* find_function(std::string_view name) {
  const auto found = functions_by_name().find(name);
  return found == functions_by_name().end() ? nullptr : found->second;
}

void check_call(const Expr& call) {
  const Function* const function = find_function(call.name);
  if (function == nullptr)
    throw ExprError(call.offset,
                    fmt::format("unknown function `{}`{}", call.name, advice_on_unknown(call.name)));
  if (call.args.size() < function->least_arguments || call.args.size() > function->most_arguments) {
    throw ExprError(call.offset,
                    fmt::format("`{}` takes {}, not {}; write {}", call.name,
                                describe_argument_count(*function), call.args.size(), function->usage));
  }
}

OperationPtr build_call(const Expr& call, Operands operands) {
  check_call(call);
  return find_function(call.name)->build(call, std::move(operands));
}

OperationPtr build_eager(FunctionBody body, Operands operands) {
  return make_operation([body, operands = std::move(operands)](Context& context) {
    std::array<Value, kMostOnStack> few;
    Value* const values =
        operands.size() <= few.size() ? few.data() : context.arena->allocate<Value>(operands.size());
    for (std::size_t i = 0; i < operands.size(); ++i) values[i] = operands[i](context);
    return body({values, operands.size()}, context);
  });
}

OperationPtr build_strict(FunctionBody body, Operands operands) {
  if (operands.size() == 1) {
    return make_operation([body, operand = std::move(operands[0])](Context& context) {
      const Value value = operand(context);
      return value.is_null() ? value : body({&value, 1}, context);
    });
  }
  return make_operation([body, operands = std::move(operands)](Context& context) {
    std::array<Value, kMostOnStack> values;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      values[i] = operands[i](context);
      if (values[i].is_null()) return Value();
    }
    return body({values.data(), operands.size()}, context);
  });
}

}  // namespace weir
