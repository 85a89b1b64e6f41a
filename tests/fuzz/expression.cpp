// Any text is refused at a place within it, or is an expression or a template that gives a JSON value.

#include <array>
#include <vector>

#include "core/json.h"
#include "expr/evaluator.h"
#include "expr/parser.h"
#include "expr/resolve.h"
#include "harness.h"

namespace weir {
namespace {

constexpr std::string_view kSamples = R"([null, true, 0, -1, 7, 2.5, 1e308, -9223372036854775808,
  9223372036854775807, 18446744073709551615, "", "7", "login", "Text that is not short, é", "10.1.2.3", "::1/64",
  "2024-03-31T01:30:00Z", "Asia/Tokyo", "(a+", [], [3, 1.5, "2"], ["a", null, [1]], {}, {"a": {"b": 1}, "7": []}])";

/// Every name has a value, so that changing a letter of a name changes the kind of an operand.
Value value_of(std::string_view path, Arena& arena) {
  static const OwnedValue samples(*parse_json(kSamples, arena));
  const std::array others{Value::of_time(1'700'000'000 * kSecond), Value::of_duration(90 * kSecond),
                          Value::of_json(R"({"a":[1,{"b":null}],"a.b":"c"})")};
  std::size_t index = 0;
  for (const char byte : path) index += static_cast<unsigned char>(byte);
  index %= samples->list().size() + others.size();
  return index < others.size() ? others[index] : samples->list()[index - others.size()];
}

void evaluate(const ExprPtr& parsed) {
  Arena arena;
  const ExprPtr expr = resolve(parsed, [&](const NameUse& use) {
    if (use.name == "vars") return make_constant(expand(value_of(use.path, arena), arena));
    return make_reference({.field = {use.name == "this" ? use.path : use.name + use.path}});
  });
  require(!to_string(*expr, [](const Reference&) { return "x"; }).empty() && !signature(*expr).empty(),
          "an expression can be printed");

  std::vector<Value> fields;
  const Evaluator evaluator(expr, [&](const Reference& reference) {
    fields.push_back(reference.part == Reference::Part::time ? Value::of_time(kSecond)
                                                             : value_of(reference.field.path, arena));
    return Location{Location::In::fact, static_cast<std::uint32_t>(fields.size() - 1)};
  });
  Context context{.fact = fields.data(), .now = kMinute, .arena = &arena};
  const Value result = evaluator(context);
  require(evaluator.holds(context) == result.is_true(), "a test holds just when its value is true");
  std::string json;
  write_json(result, json);
  require(parse_json(json, arena).has_value(), "a value is written as valid JSON");
}

}  // namespace

void fuzz(std::string_view input) {
  for (const auto parse : {parse_expression, parse_template}) {
    try {
      evaluate(parse(input));
    } catch (const ExprError& error) {
      require(error.offset() <= input.size(), "an error lies within the text");
    }
  }
}

}  // namespace weir
