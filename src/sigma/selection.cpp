#include "sigma/selection.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "core/json.h"
#include "core/number.h"
#include "expr/operation.h"
#include "sigma/fault.h"
#include "sigma/pattern_tests.h"
#include "sigma/trees.h"

namespace weir {
namespace {

bool is_guid_in_braces(std::string_view text) {
  constexpr std::string_view kShape = "{00000000-0000-0000-0000-000000000000}";
  return std::ranges::equal(text, kShape, [](char byte, char shape) {
    return shape == '0' ? absl::ascii_isxdigit(static_cast<unsigned char>(byte)) : byte == shape;
  });
}

/// A call whose constant argument has been found valid.
ExprPtr checked_call(std::string function, ExprPtr subject, ExprPtr argument, const YamlNode& value) {
  ExprPtr call = tree::call(std::move(function), {std::move(subject), std::move(argument)});
  try {
    prepare_constants(*call);
  } catch (const ExprError& error) {
    throw SigmaFault(value.position, error.what());
  }
  return call;
}

/// In PCRE `$` also matches before a last line feed, and in RE2 it does not.
std::string with_pcre_ends(std::string_view regex) {
  const auto after = [&](std::string_view end, std::size_t from) {
    return std::min(regex.find(end, from), regex.size()) + end.size();
  };
  const auto end_of_class = [&] {
    std::size_t at = regex.starts_with("[^") ? 2 : 1;
    for (const std::size_t first = at; at < regex.size() && (at == first || regex[at] != ']');)
      at = regex.substr(at).starts_with("[:") ? after(":]", at) : at + (regex[at] == '\\' ? 2 : 1);
    return at + 1;
  };
  std::string changed;
  while (!regex.empty()) {
    std::size_t size = regex.front() == '[' ? end_of_class() : 1;
    if (regex.front() == '\\') size = regex.starts_with("\\Q") ? after("\\E", 2) : 2;
    if (regex == "$" || regex.starts_with("$)") || regex.starts_with("$|")) changed += "\\n?";
    changed += regex.substr(0, size);
    regex.remove_prefix(std::min(size, regex.size()));
  }
  return changed;
}

/// Compiles one entry of a selection.
class SigmaEntry {
 public:
  SigmaEntry(SigmaKey key, const SigmaScope& scope)
      : key_(std::move(key)),
        scope_(scope),
        subject_(key_.field.empty() ? tree::call("leaves", {tree::read("this")})
                                    : scope.fields.read(key_.field)) {}

  ExprPtr compile(std::span<const YamlNode> values) const {
    std::vector<ExprPtr> tests;
    if (key_.all) {
      for (const YamlNode& value : values) tests.push_back(holds_any({&value, 1}));
    } else {
      tests.push_back(holds_any(values));
    }
    const ExprPtr test = tree::all_of(std::move(tests));
    return key_.negated ? tree::negation(test) : test;
  }

 private:
  /// Values of one sort are gathered, to be tested as one list.
  struct Alternatives {
    std::vector<ExprPtr> tests;
    std::vector<Value> numbers;
    std::vector<SigmaPattern> patterns;
  };

  ExprPtr holds_any(std::span<const YamlNode> values) const {
    Alternatives found;
    for (const YamlNode& value : values) add(value, found);
    if (!found.numbers.empty())
      found.tests.push_back(tree::is_among(subject_, tree::one_or_list(found.numbers)));
    if (!found.patterns.empty()) {
      const ExprPtr test = fits_any_pattern(subject_, found.patterns, key_.cased);
      found.tests.push_back(key_.field.empty() ? tree::all_of({may_hold_any_pattern(found.patterns), test})
                                               : test);
    }
    return tree::any_of(std::move(found.tests));
  }

  /// Whether values are compared whole, and as they are written.
  bool is_plain_equality() const {
    return key_.kind == SigmaKey::Kind::text && !key_.field.empty() && !key_.open_start && !key_.open_end &&
           key_.unit == SigmaKey::Unit::utf8 && key_.base64 == SigmaKey::Base64::none;
  }

  void add(const YamlNode& value, Alternatives& found) const {
    if (!value.is_scalar())
      throw SigmaFault(value.position,
                       "a value must be text, a number, true, false or null; put text in quotes");
    if (value.is_null()) {
      if (!is_plain_equality())
        throw SigmaFault(value.position,
                         "null needs a field, with no modifier that changes or places the value");
      return found.tests.push_back(null_test());
    }
    if (value.text.empty() && is_plain_equality() && scope_.fields.omits_empty())
      found.tests.push_back(null_test());
    if (key_.kind == SigmaKey::Kind::text) return add_text(value, found);
    if (key_.kind == SigmaKey::Kind::existence) return found.tests.push_back(existence_test(value));
    if (key_.kind == SigmaKey::Kind::field) return found.tests.push_back(field_test(value));
    const std::vector<std::string> texts = sigma_texts(key_, value, scope_.vars);
    if (key_.kind == SigmaKey::Kind::network) {
      return found.tests.push_back(
          checked_call("inCidr", comparable_text(subject_, true), tree::one_or_list(texts), value));
    }
    for (const std::string& text : texts)
      found.tests.push_back(key_.kind == SigmaKey::Kind::regex ? regex_test(text, value)
                                                               : number_test(text, value));
  }

  ExprPtr null_test() const { return tree::negation(tree::call("has", {comparable_text(subject_, false)})); }

  /// Null unless YAML reads the value as a number.
  static Value written_number(const YamlNode& value) {
    if (value.kind != YamlNode::Kind::integer && value.kind != YamlNode::Kind::real) return {};
    Arena arena;
    Diagnostics out_of_range;
    const Value number = read_value(value, arena, out_of_range);
    return number.is_number() ? number : Value();
  }

  void add_text(const YamlNode& value, Alternatives& found) const {
    if (const Value number = written_number(value); is_plain_equality() && !number.is_null()) {
      found.numbers.push_back(number);
      // An event may also spell it as the rule does: 0x10, or 007.
      std::string usual;
      write_plain(number, usual);
      if (value.kind == YamlNode::Kind::integer && usual == value.text) return;
    }
    for (SigmaPattern& pattern : sigma_patterns(key_, value, scope_.vars)) {
      if (scope_.fields.has_bare_guids() && is_guid_in_braces(pattern))
        found.patterns.push_back(pattern.substr(1, pattern.size() - 2));
      found.patterns.push_back(std::move(pattern));
    }
  }

  ExprPtr existence_test(const YamlNode& value) const {
    if (value.kind != YamlNode::Kind::boolean)
      throw SigmaFault(value.position, "`exists` takes true or false");
    const ExprPtr test = scope_.fields.exists(key_.field);
    return value.is_true() ? test : tree::negation(test);
  }

  ExprPtr field_test(const YamlNode& value) const {
    const ExprPtr other = scope_.fields.read(required_text(value, "the field of `fieldref`"));
    if (key_.open_start || key_.open_end) {
      const char* const at_one_end = key_.open_end ? "startsWith" : "endsWith";
      return tree::call(key_.open_start && key_.open_end ? "contains" : at_one_end,
                        {comparable_text(subject_, key_.cased), comparable_text(other, key_.cased)});
    }
    const auto elements = [&](const ExprPtr& field) {
      return comparable_text(make_expr(Op::list, {field}), key_.cased);
    };
    const ExprPtr element = make_expr(Op::variable, {}, "element");
    return make_expr(
        Op::macro, {elements(subject_), element, tree::compare(Op::in, element, elements(other))}, "exists");
  }

  ExprPtr regex_test(std::string regex, const YamlNode& value) const {
    if (key_.open_start != key_.open_end)
      regex = key_.open_end ? fmt::format("^(?:{})", regex) : fmt::format("(?:{})$", regex);
    if (!key_.regex_flags.empty()) regex = fmt::format("(?{}){}", key_.regex_flags, regex);
    const ExprPtr subject = comparable_text(subject_, true);
    checked_call("matches", subject, tree::text(regex), value);  // A fault must quote what was written.
    return tree::call("matches", {subject, tree::text(with_pcre_ends(regex))});
  }

  ExprPtr number_test(const std::string& text, const YamlNode& value) const {
    const Value written = written_number(value);
    const Value number = written.is_null() ? parse_number(text) : written;
    if (number.is_null()) throw SigmaFault(value.position, "this modifier takes a number");
    const ExprPtr numbers = key_.date_part.empty()
                                ? tree::call("asNumber", {subject_})
                                : tree::call("datePart", {subject_, tree::text(key_.date_part)});
    if (!key_.bound) return tree::is_among(numbers, make_constant(number));
    const char* const likeliest = *key_.bound <= Op::less_equal ? "min" : "max";
    return tree::compare(*key_.bound, tree::call(likeliest, {numbers}), make_constant(number));
  }

  SigmaKey key_;
  const SigmaScope& scope_;
  ExprPtr subject_;
};

ExprPtr compile_field_map(const YamlNode& map, const SigmaScope& scope) {
  std::vector<ExprPtr> tests;
  for (const auto& [key, value] : map.entries) {
    if (value.is_list() && value.items.empty())
      throw SigmaFault(value.position, "the list of values is empty");
    tests.push_back(
        SigmaEntry(read_sigma_key(key), scope).compile(value.is_list() ? value.items : std::span(&value, 1)));
  }
  return tree::all_of(std::move(tests));
}

}  // namespace

ExprPtr compile_selection(const YamlNode& selection, const SigmaScope& scope) {
  if (selection.is_null() || (!selection.is_scalar() && selection.items.empty() && selection.entries.empty()))
    throw SigmaFault(selection.position, "the selection is empty");
  if (selection.is_map()) return compile_field_map(selection, scope);
  std::vector<ExprPtr> tests;
  std::vector<YamlNode> keywords;
  for (const YamlNode& item : list_or_single(selection)) {
    if (item.is_scalar()) {
      keywords.push_back(item);
    } else {
      tests.push_back(compile_selection(item, scope));
    }
  }
  if (!keywords.empty())
    tests.push_back(SigmaEntry({.open_start = true, .open_end = true}, scope).compile(keywords));
  return tree::any_of(std::move(tests));
}

}  // namespace weir
