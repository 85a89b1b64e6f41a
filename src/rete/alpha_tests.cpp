#include "rete/alpha_tests.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <map>
#include <optional>

#include "core/number.h"
#include "core/unicode.h"
#include "expr/pattern.h"

namespace weir {
namespace {

using Kind = AlphaTest::Kind;

/// An expression of two operands, of which just one is a constant.
struct Comparison {
  ExprPtr expr;
  std::size_t subject_place = 0;

  static std::optional<Comparison> of(const ExprPtr& expr) {
    const bool compares = (expr->op >= Op::equal && expr->op <= Op::in) || expr->op == Op::call;
    if (!compares || expr->args.size() != 2) return std::nullopt;
    const bool constant_first = expr->args[0]->op == Op::constant;
    if (constant_first == (expr->args[1]->op == Op::constant)) return std::nullopt;
    return Comparison{expr, constant_first ? 1U : 0U};
  }

  const ExprPtr& subject() const { return expr->args[subject_place]; }
  const Expr& constant() const { return *expr->args[1 - subject_place]; }
  bool is_bound() const {
    return expr->op >= Op::less && expr->op <= Op::greater_equal && constant().value().is_number();
  }
  bool is_upper_bound() const { return (expr->op <= Op::less_equal) == (subject_place == 0); }
  bool calls(std::string_view name) const {
    return expr->op == Op::call && expr->name == name && subject_place == 0;
  }
  /// Whether the constant is one or more texts, none of them empty.
  bool has_patterns() const {
    const auto patterns = one_or_many(constant().value());
    const auto is_pattern = [](const Value& value) { return value.is_text() && !value.text().empty(); };
    return !patterns.empty() && std::ranges::all_of(patterns, is_pattern);
  }
  ExprPtr on_register() const {
    auto changed = std::make_shared<Expr>(*expr);
    changed->args[subject_place] = make_reference({});
    return changed;
  }
};

bool parses_whole_object(const Expr& expr) {
  const bool takes_text = expr.op == Op::call && (expr.name == "caseless" || expr.name == "asText");
  return std::ranges::any_of(expr.args, [&](const ExprPtr& arg) {
    if (arg->op != Op::reference) return parses_whole_object(*arg);
    return !takes_text && arg->reference.part == Reference::Part::field && arg->reference.field.path.empty();
  });
}

Location first_register(const Reference& /*reference*/) { return {Location::In::registers, 0}; }

class AlphaTestFinder {
 public:
  explicit AlphaTestFinder(const Locator& locate) : locate_(locate) {}

  void add_filter(const std::vector<ExprPtr>& filter) {
    std::vector<ExprPtr> operands;
    for (const ExprPtr& expr : filter) operands.append_range(conjuncts(expr));
    result_.filters.push_back(conjunction(operands));
  }

  AlphaTests finish() && { return std::move(result_); }

 private:
  /// The bounds on one subject become one range, which is far more selective than either.
  std::vector<TestId> conjunction(const std::vector<ExprPtr>& operands) {
    std::vector<TestId> parts;
    std::map<std::uint32_t, std::vector<Comparison>> bounds;
    for (const ExprPtr& operand : operands) {
      if (const auto comparison = Comparison::of(operand); comparison && comparison->is_bound()) {
        bounds[subject(comparison->subject())].push_back(*comparison);
      } else {
        append_flat(Kind::all_of, test(operand), parts);
      }
    }
    for (const auto& [id, comparisons] : bounds) parts.push_back(range(id, comparisons));
    return distinct(std::move(parts));
  }

  void add_disjuncts(const ExprPtr& expr, std::vector<TestId>& parts) {
    if (expr->op != Op::logical_or) return append_flat(Kind::any_of, test(expr), parts);
    for (const ExprPtr& operand : expr->args) add_disjuncts(operand, parts);
  }

  void append_flat(Kind kind, TestId id, std::vector<TestId>& parts) const {
    const AlphaTest& part = result_.tests[id];
    if (part.kind != kind) return parts.push_back(id);
    parts.append_range(part.parts);
  }

  static std::vector<std::uint32_t> distinct(std::vector<std::uint32_t> ids) {
    std::ranges::sort(ids);
    ids.erase(std::ranges::unique(ids).begin(), ids.end());
    return ids;
  }

  TestId test(const ExprPtr& expr) {
    if (expr->op == Op::logical_and) return combine(Kind::all_of, conjunction(conjuncts(expr)));
    if (expr->op == Op::logical_not) return combine(Kind::negation, {test(expr->args[0])});
    if (expr->op == Op::logical_or) {
      std::vector<TestId> parts;
      add_disjuncts(expr, parts);
      return combine(Kind::any_of, distinct(std::move(parts)));
    }
    const auto comparison = Comparison::of(expr);
    if (comparison && expr->op == Op::not_equal)
      return combine(Kind::negation, {test(make_expr(Op::equal, expr->args))});
    if (comparison && comparison->is_bound()) return range(subject(comparison->subject()), {*comparison});
    return remember(signature(*expr), [&] {
      return comparison ? compared(*comparison) : add({.evaluator = Evaluator(expr, locate_)});
    });
  }

  TestId compared(const Comparison& comparison) {
    const Op op = comparison.expr->op;
    if (op == Op::equal) return atom(Kind::equal, comparison);
    if (op == Op::in && comparison.subject_place == 1) return atom(Kind::holder, comparison);
    if (op == Op::in && comparison.constant().value().is_list()) return atom(Kind::among, comparison);
    if (comparison.calls("inCidr")) return atom(Kind::network, comparison);
    if (comparison.calls("inDomain")) return atom(Kind::domain, comparison);
    if (comparison.has_patterns()) {
      if (comparison.calls("startsWith")) return atom(Kind::prefix, comparison);
      if (comparison.calls("endsWith")) return atom(Kind::suffix, comparison);
      if (comparison.calls("matches") || comparison.calls("glob")) return guarded(comparison);
      if (comparison.calls("contains")) {
        LiteralChoice parts;
        for (const Value& text : one_or_many(comparison.constant().value()))
          parts.push_back({std::string(text.text())});
        return substring(subject(comparison.subject()), std::move(parts));
      }
    }
    return atom(Kind::on_subject, comparison);
  }

  TestId atom(Kind kind, const Comparison& comparison) {
    AlphaTest test{kind, subject(comparison.subject()), comparison.constant().constant,
                   Evaluator(comparison.on_register(), first_register)};
    if ((kind == Kind::equal || kind == Kind::prefix || kind == Kind::suffix) && (**test.constant).is_text())
      test.text = **test.constant;
    return add(std::move(test));
  }

  /// Regexes or globs, behind a search for the literals that they need.
  TestId guarded(const Comparison& comparison) {
    const auto literals_in = [&](const Value& pattern) {
      if (comparison.calls("glob")) return required_literals(glob_to_regex(pattern.text()));
      return required_literals(pattern.text());
    };
    const auto patterns = one_or_many(comparison.constant().value());
    std::vector<LiteralChoice> choices = literals_in(patterns[0]);
    for (const Value& pattern : patterns.subspan(1)) {
      const std::vector<LiteralChoice> more = literals_in(pattern);
      choices.resize(choices.empty() || more.empty() ? 0 : 1);
      if (choices.empty()) break;
      choices[0].insert(choices[0].end(), more[0].begin(), more[0].end());
    }
    std::vector<TestId> parts;
    parts.reserve(choices.size() + 1);
    for (LiteralChoice& choice : choices) parts.push_back(guard(comparison.subject(), std::move(choice)));
    parts.push_back(atom(Kind::on_subject, comparison));
    return combine(Kind::all_of, std::move(parts));
  }

  /// Rules that test `asText(x)` mostly test `caseless(x)` too, and then one scan serves both.
  TestId guard(const ExprPtr& text, LiteralChoice choice) {
    if (text->op != Op::call || text->name != "asText") return substring(subject(text), std::move(choice));
    Arena arena;
    for (SearchLiteral& literal : choice) literal = {std::string(fold_case(literal.text, arena))};
    return substring(subject(make_expr(Op::call, text->args, "caseless")), std::move(choice));
  }

  TestId substring(std::uint32_t subject, LiteralChoice choice) {
    const auto is_short = [](const SearchLiteral& literal) { return literal.is_short(); };
    LiteralChoice shorts;
    std::ranges::copy_if(choice, std::back_inserter(shorts), is_short);
    std::erase_if(choice, is_short);
    std::vector<TestId> parts;
    if (!choice.empty()) parts.push_back(literals(Kind::substring, subject, std::move(choice)));
    if (!shorts.empty()) parts.push_back(literals(Kind::fragment, subject, std::move(shorts)));
    return combine(Kind::any_of, std::move(parts));
  }

  TestId literals(Kind kind, std::uint32_t subject, LiteralChoice choice) {
    std::ranges::sort(choice);
    choice.erase(std::ranges::unique(choice).begin(), choice.end());
    std::string key = key_of(kind, subject, {});
    for (const auto& [text, caseless] : choice)
      key.append(std::to_string(text.size())).append(caseless ? "i" : " ").append(text);
    return remember(abbreviate(std::move(key)), [&] {
      result_.literals += choice.size();
      AlphaTest test{.kind = kind,
                     .subject = subject,
                     .literals = std::make_shared<const SubstringFinder>(std::move(choice))};
      if (const auto& all = test.literals->literals(); all.size() == 1 && !all[0].caseless)
        test.text = Value::of_text(all[0].text);
      return add(std::move(test));
    });
  }

  TestId range(std::uint32_t subject, const std::vector<Comparison>& bounds) {
    std::string key = key_of(Kind::range, subject, {});
    for (const Comparison& bound : bounds) key += signature(*bound.expr) + '\0';
    return remember(key, [&] {
      AlphaTest test{Kind::range, subject};
      std::vector<ExprPtr> all;
      for (const Comparison& bound : bounds) {
        const double limit = to_real(bound.constant().value());
        if (bound.is_upper_bound()) {
          test.high = std::min(test.high, limit);
        } else {
          test.low = std::max(test.low, limit);
        }
        all.push_back(bound.on_register());
      }
      test.evaluator = Evaluator(weir::conjunction(std::move(all)), first_register);
      return add(std::move(test));
    });
  }

  TestId combine(Kind kind, std::vector<TestId> parts) {
    if (parts.size() == 1 && kind != Kind::negation) return parts[0];
    return remember(key_of(kind, 0, parts), [&] { return add({.kind = kind, .parts = std::move(parts)}); });
  }

  /// Unlike any signature, which is text.
  static std::string key_of(Kind kind, std::uint32_t subject, std::span<const std::uint32_t> ids) {
    std::string key{'\0', static_cast<char>(kind)};
    key.append(reinterpret_cast<const char*>(&subject), sizeof subject);
    return key.append(reinterpret_cast<const char*>(ids.data()), ids.size_bytes());
  }

  template <class Make>
  TestId remember(const std::string& key, const Make& make) {
    if (const auto known = test_ids_.find(key); known != test_ids_.end()) return known->second;
    const TestId id = make();
    test_ids_.emplace(key, id);
    return id;
  }

  TestId add(AlphaTest test) {
    result_.tests.push_back(std::move(test));
    return static_cast<TestId>(result_.tests.size() - 1);
  }

  std::uint32_t subject(const ExprPtr& expr) {
    const auto [entry, is_new] = subject_ids_.try_emplace(signature(*expr), result_.subjects.size());
    if (is_new) {
      const auto name = [](const Reference& reference) -> std::string {
        if (reference.part == Reference::Part::time) return "time(this)";
        return reference.field.path.empty() ? "this" : reference.field.path;
      };
      const auto slot = expr->op == Op::reference ? locate_(expr->reference).index : AlphaSubject::kComputed;
      result_.subjects.push_back(
          {slot, Evaluator(expr, locate_), to_string(*expr, name), parses_whole_object(*expr)});
    }
    return entry->second;
  }

  const Locator& locate_;
  AlphaTests result_;
  absl::flat_hash_map<std::string, TestId> test_ids_;
  absl::flat_hash_map<std::string, std::uint32_t> subject_ids_;
};

}  // namespace

AlphaTests find_alpha_tests(const std::vector<std::vector<ExprPtr>>& filters, const Locator& locate) {
  AlphaTestFinder finder(locate);
  for (const auto& filter : filters) finder.add_filter(filter);
  return std::move(finder).finish();
}

}  // namespace weir
