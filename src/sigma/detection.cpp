#include "sigma/detection.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "expr/pattern.h"
#include "sigma/fault.h"
#include "sigma/trees.h"

namespace weir {
namespace {

using Selections = std::map<std::string_view, ExprPtr>;

constexpr std::string_view kOldAggregation =
    "belongs to the aggregations of Sigma 1, which a `correlation` rule replaces";

class SigmaConditionParser {
 public:
  static constexpr std::size_t kMaxDepth = 100;
  static constexpr std::size_t kMaxSelectionUses = 10'000;

  SigmaConditionParser(const YamlNode& node, const Selections& selections)
      : node_(node), selections_(selections) {
    required_text(node, "a condition");
    advance();
  }

  ExprPtr parse() {
    ExprPtr test = parse_or(0);
    if (word_ == "|") fail(fmt::format("`|` {}", kOldAggregation));
    if (!word_.empty()) fail(fmt::format("expected `and` or `or` before `{}`", word_));
    return test;
  }

 private:
  void advance() {
    const std::string_view text = node_.text;
    start_ = std::min(text.find_first_not_of(" \t\n", start_ + word_.size()), text.size());
    const std::size_t end = std::min(text.find_first_of(" \t\n()|", start_), text.size());
    word_ = text.substr(start_, std::max<std::size_t>(end - start_, 1));
  }

  bool take(std::string_view keyword) {
    if (absl::AsciiStrToLower(std::string(word_)) != keyword) return false;
    advance();
    return true;
  }

  [[noreturn]] void fail(const std::string& message) const {
    throw SigmaFault(node_.position_in_text(start_), message);
  }

  ExprPtr parse_or(std::size_t depth) {
    std::vector<ExprPtr> tests{parse_and(depth)};
    while (take("or")) tests.push_back(parse_and(depth));
    return tree::any_of(std::move(tests));
  }

  ExprPtr parse_and(std::size_t depth) {
    std::vector<ExprPtr> tests{parse_operand(depth)};
    while (take("and")) tests.push_back(parse_operand(depth));
    return tree::all_of(std::move(tests));
  }

  ExprPtr parse_operand(std::size_t depth) {
    if (depth > kMaxDepth) fail(fmt::format("the condition nests more than {} levels deep", kMaxDepth));
    if (take("not")) return tree::negation(parse_operand(depth + 1));
    if (take("(")) {
      ExprPtr test = parse_or(depth + 1);
      if (!take(")")) fail("expected `)`");
      return test;
    }
    if (word_.empty() || word_ == ")") fail("expected the name of a selection");
    const SigmaConditionParser before = *this;
    advance();
    if (!take("of")) return use(before.named_selection());
    const std::string quantity = absl::AsciiStrToLower(std::string(before.word_));
    if (quantity == "all") return tree::all_of(parse_pattern());
    if (quantity != "1" && quantity != "any") before.fail("Sigma has only `1 of` and `all of`");
    return tree::any_of(parse_pattern());
  }

  const ExprPtr& named_selection() const {
    if (const auto found = selections_.find(word_); found != selections_.end()) return found->second;
    if (word_.contains('*')) fail("a pattern needs `1 of` or `all of` before it");

    fail(
        fmt::format("there is no selection `{}`{}", word_, suggestion(word_, std::views::keys(selections_))));
  }

  std::vector<ExprPtr> parse_pattern() {
    if (word_.empty()) fail("expected `them` or a pattern after `of`");
    const Value pattern = Value::of_text(word_ == "them" ? "*" : word_);
    const GlobSet glob(pattern);
    std::vector<ExprPtr> tests;
    for (const auto& [name, test] : selections_) {
      if ((word_.starts_with('_') || !name.starts_with('_')) && glob.matches(name))
        tests.push_back(use(test));
    }
    if (tests.empty()) fail(fmt::format("no selection fits `{}`", word_));
    advance();
    return tests;
  }

  ExprPtr use(const ExprPtr& selection) {
    if (++uses_ > kMaxSelectionUses)
      fail(fmt::format("the condition uses selections more than {} times", kMaxSelectionUses));
    return selection;
  }

  const YamlNode& node_;
  const Selections& selections_;
  std::string_view word_;  ///< Empty at the end.
  std::size_t start_ = 0;
  std::size_t uses_ = 0;
};

}  // namespace

ExprPtr compile_detection(const YamlNode& detection, bool is_filter, const SigmaScope& scope) {
  const YamlNode& conditions = required_key(detection, "condition", is_filter ? "`filter`" : "`detection`");
  Selections selections;
  for (const auto& [name, selection] : detection.entries) {
    if (name.text == "timeframe" && selection.is_scalar())
      throw SigmaFault(name.position, fmt::format("`timeframe` {}", kOldAggregation));
    if (name.text != "condition" && (!is_filter || name.text != "rules"))
      selections.emplace(name.text, compile_selection(selection, scope));
  }
  std::vector<ExprPtr> tests;
  for (const YamlNode& condition : list_or_single(conditions))
    tests.push_back(SigmaConditionParser(condition, selections).parse());
  if (tests.empty()) throw SigmaFault(conditions.position, "the list of conditions is empty");
  return tree::any_of(std::move(tests));
}

}  // namespace weir
