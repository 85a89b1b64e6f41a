#include <algorithm>

#include "core/json.h"
#include "core/number.h"
#include "core/unicode.h"
#include "expr/expression_limits.h"
#include "expr/functions.h"
#include "expr/literal_set.h"
#include "expr/pattern.h"
#include "expr/prepared_argument.h"
#include "expr/syntax.h"

namespace weir {
namespace {

Value not_text(Context& context) { return count_error(context, "the function takes text"); }
Value too_long(Context& context) { return count_error(context, "the text would be too long"); }
bool all_text(Arguments arguments) { return std::ranges::all_of(arguments, &Value::is_text); }

/// For a body whose arguments must all be text.
template <FunctionBody kBody>
Value on_text(Arguments arguments, Context& context) {
  return all_text(arguments) ? kBody(arguments, context) : not_text(context);
}

Value lower(Arguments arguments, Context& context) {
  return Value::of_text(to_lower(arguments[0].text(), *context.arena));
}
Value upper(Arguments arguments, Context& context) {
  return Value::of_text(to_upper(arguments[0].text(), *context.arena));
}
Value trim(Arguments arguments, Context& /*context*/) {
  return Value::of_text(trim_space(arguments[0].text()));
}

/// Calls `visit` with what lies between separators; an empty separator gives each character.
template <class Visit>
void for_each_piece(std::string_view text, std::string_view separator, const Visit& visit) {
  if (separator.empty()) {
    for (std::size_t bytes = 0; !text.empty(); text.remove_prefix(bytes)) {
      bytes = first_character(text).bytes;
      visit(text.substr(0, bytes));
    }
    return;
  }
  for (std::size_t at = 0; (at = find_text(text, separator)) != std::string_view::npos;) {
    visit(text.substr(0, at));
    text.remove_prefix(at + separator.size());
  }
  visit(text);
}

std::size_t count_pieces(std::string_view text, std::string_view separator) {
  std::size_t count = 0;
  for_each_piece(text, separator, [&](std::string_view) { ++count; });
  return count;
}

Value split(Arguments arguments, Context& context) {
  const std::size_t count = count_pieces(arguments[0].text(), arguments[1].text());
  if (count * sizeof(Value) > kMaxBuiltCollectionBytes)
    return count_error(context, "the list would be too large");
  auto* const pieces = context.arena->allocate<Value>(count);
  Value* next = pieces;
  for_each_piece(arguments[0].text(), arguments[1].text(),
                 [&](std::string_view piece) { *next++ = Value::of_text(piece); });
  return Value::of_list({pieces, count});
}

Value replace(Arguments arguments, Context& context) {
  const std::string_view text = arguments[0].text();
  const std::string_view from = arguments[1].text();
  const std::string_view to = arguments[2].text();
  std::size_t left = from.empty() ? 0 : count_pieces(text, from) - 1;
  if (left == 0) return arguments[0];
  const std::size_t size = text.size() - left * from.size() + left * to.size();
  if (size > kMaxBuiltTextBytes) return too_long(context);
  char* const start = context.arena->allocate<char>(size);
  char* next = start;
  for_each_piece(text, from, [&](std::string_view piece) {
    next = std::ranges::copy(piece, next).out;
    if (left-- > 0) next = std::ranges::copy(to, next).out;
  });
  return Value::of_text({start, size});
}

/// The byte at which a position in characters lies. A negative one counts from the end.
std::size_t byte_offset(std::string_view text, WideInteger position) {
  if (position < 0) position += count_characters(text);
  return skip_characters(text, static_cast<std::size_t>(std::max<WideInteger>(position, 0)));
}

Value substring(Arguments arguments, Context& context) {
  if (!arguments[0].is_text()) return not_text(context);
  const std::string_view text = arguments[0].text();
  std::array<std::size_t, 2> bounds{0, text.size()};
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    const Value position = to_whole(to_number(arguments[i]));
    if (position.is_null()) return count_error(context, "a position in text must be an integer");
    bounds[i - 1] = byte_offset(text, to_wide(position));
  }
  return Value::of_text(text.substr(bounds[0], std::max(bounds[0], bounds[1]) - bounds[0]));
}

Value join_as_text(Arguments arguments, Context& context) {
  if (arguments.size() == 1 && arguments[0].is_text()) return arguments[0];
  thread_local std::string text;
  text.clear();
  for (const Value& argument : arguments) {
    write_plain(argument, text);
    if (text.size() > kMaxBuiltTextBytes) {
      std::string().swap(text);
      return too_long(context);
    }
  }
  return copy(Value::of_text(text), *context.arena);
}

Value concat(Arguments arguments, Context& context) {
  return std::ranges::any_of(arguments, &Value::is_null) ? Value() : join_as_text(arguments, context);
}

Value extract(const Value& text, const Extractor& extractor, Context& context) {
  return text.is_text() ? extractor.extract(text.text()) : not_text(context);
}

constexpr std::array kTextFunctions{
    Function{"string(x)", 1, 1, strict<join_as_text>},
    Function{"lower(text)", 1, 1, strict<on_text<lower>>},
    Function{"upper(text)", 1, 1, strict<on_text<upper>>},
    Function{"trim(text)", 1, 1, strict<on_text<trim>>},
    Function{"split(text, separator)", 2, 2, strict<on_text<split>>},
    Function{"substring(text, start) or substring(text, start, end)", 2, 3, strict<substring>},
    Function{"replace(text, old, new)", 3, 3, strict<on_text<replace>>},
    Function{"concat(a, b, ...)", 1, Function::kAnyNumber, eager<concat>},
    Function{"extract(text, regex)", 2, 2, build_with_prepared<Extractor, extract>},
    Function{kTemplateFunction, 0, Function::kAnyNumber, eager<join_as_text>},
};

}  // namespace

std::span<const Function> text_functions() { return kTextFunctions; }

}  // namespace weir
