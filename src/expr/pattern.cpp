#include "expr/pattern.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <ranges>
#include <stdexcept>

#include "expr/expr.h"

namespace weir {
namespace {

/// Patterns are joined into alternations of about this size, each of which takes one pass over a text.
constexpr std::size_t kAlternationBytes = 16'384;

std::unique_ptr<const RE2> try_regex(std::string_view pattern) {
  return std::make_unique<const RE2>(re2::StringPiece(pattern.data(), pattern.size()), RE2::Quiet);
}

std::string_view advice_on(std::string_view pattern, RE2::ErrorCode code) {
  if (code == RE2::ErrorBadPerlOp)
    return "; RE2 has no lookahead or lookbehind, and a named group is (?P<name>...)";
  if (code == RE2::ErrorBadEscape)
    return "; write a plain backslash as \\\\, and note that RE2 has no backreferences";
  return pattern.starts_with('*') ? "; for wildcards, use `glob`" : "";
}

/// `\Q` would quote the patterns that follow it, and two patterns may name their groups alike.
bool can_be_joined(std::string_view pattern) { return !pattern.contains("\\Q") && !pattern.contains("(?P<"); }

}  // namespace

std::string glob_to_regex(std::string_view glob) {
  std::string regex = "(?s)^";
  while (true) {
    const std::size_t wildcard = std::min(glob.find_first_of("*?"), glob.size());
    regex += RE2::QuoteMeta(std::string(glob.substr(0, wildcard)));
    if (wildcard == glob.size()) return regex + '$';
    regex += glob[wildcard] == '*' ? ".*" : ".";
    glob.remove_prefix(wildcard + 1);
  }
}

std::unique_ptr<const RE2> compile_regex(std::string_view pattern) {
  std::unique_ptr<const RE2> regex = try_regex(pattern);
  if (regex->ok()) return regex;
  throw std::invalid_argument(fmt::format("{} is not a valid regular expression: {}{}",
                                          to_literal(Value::of_text(pattern)), regex->error(),
                                          advice_on(pattern, regex->error_code())));
}

Regex::Regex(std::unique_ptr<const RE2> valid) : usual_(std::move(valid)) {
  constexpr int kLargestProgram = 200;
  if (usual_->ProgramSize() > kLargestProgram || !can_be_joined(usual_->pattern())) return;
  // RE2 backtracks only from a fixed start, and only if it is asked for a group.
  auto backtracking = try_regex(fmt::format(R"(\C*?({}))", usual_->pattern()));
  if (!backtracking->ok()) return;
  backtracking_ = std::move(backtracking);
  pattern_ = usual_->pattern();
  usual_.reset();
}

Regex::~Regex() = default;

bool Regex::is_in(std::string_view text) const {
  constexpr int kMostBacktracked = 16;
  constexpr std::size_t kLongestBacktracked = 512;
  const re2::StringPiece piece(text.data(), text.size());
  if (backtracking_) {
    if (text.size() <= kLongestBacktracked && tries_.load(std::memory_order_relaxed) < kMostBacktracked) {
      tries_.fetch_add(1, std::memory_order_relaxed);
      std::array<re2::StringPiece, 2> groups;
      return backtracking_->Match(piece, 0, text.size(), RE2::ANCHOR_START, groups.data(), groups.size());
    }
    std::call_once(made_, [&] { usual_ = try_regex(pattern_); });
  }
  return usual_->Match(piece, 0, text.size(), RE2::UNANCHORED, nullptr, 0);
}

RegexSet::RegexSet(const Value& patterns)
    : RegexSet(std::ranges::to<std::vector<std::string>>(literals_of(patterns))) {}

RegexSet::RegexSet(const std::vector<std::string>& patterns) {
  std::vector<std::unique_ptr<const RE2>> joined;
  std::string alternation;
  std::vector<std::unique_ptr<const RE2>> all;
  const auto finish_alternation = [&] {
    std::unique_ptr<const RE2> whole = joined.size() > 1 ? try_regex(alternation) : nullptr;
    if (whole && whole->ok()) {
      all.push_back(std::move(whole));
    } else {
      std::ranges::move(joined, std::back_inserter(all));
    }
    joined.clear();
    alternation.clear();
  };
  for (const std::string& pattern : patterns) {
    const bool joins = can_be_joined(pattern);
    (joins ? joined : all).push_back(compile_regex(pattern));
    if (joins) alternation.append(alternation.empty() ? "(?:" : "|(?:").append(pattern).append(")");
    if (alternation.size() >= kAlternationBytes) finish_alternation();
  }
  finish_alternation();
  for (auto& regex : all) regexes_.push_back(std::make_unique<const Regex>(std::move(regex)));
}

RegexSet::RegexSet(RegexSet&&) noexcept = default;
RegexSet::~RegexSet() = default;

bool RegexSet::matches(std::string_view text) const {
  return std::ranges::any_of(regexes_, [&](const auto& regex) { return regex->is_in(text); });
}

struct GlobSet::ByShape {
  explicit ByShape(const Literals& globs) {
    for (const std::string_view glob : globs) {
      std::string_view middle = glob;
      const bool open_start = middle.starts_with('*');
      middle.remove_prefix(open_start ? 1 : 0);
      const bool open_end = middle.ends_with('*');
      middle.remove_suffix(open_end ? 1 : 0);
      if (middle.find_first_of("*?") != std::string_view::npos) {
        others.push_back(glob_to_regex(glob));
      } else if (open_start) {
        (open_end ? parts : suffixes).push_back(middle);
      } else {
        (open_end ? prefixes : wholes).push_back(middle);
      }
    }
    std::ranges::sort(wholes);
  }

  Literals wholes, prefixes, suffixes, parts;
  std::vector<std::string> others;
};

GlobSet::GlobSet(const Value& globs) : GlobSet(ByShape(literals_of(globs))) {}

GlobSet::GlobSet(ByShape globs)
    : wholes_(std::move(globs.wholes)),
      prefixes_(std::move(globs.prefixes)),
      suffixes_(std::move(globs.suffixes)),
      parts_(globs.parts),
      others_(globs.others) {}

bool GlobSet::matches(std::string_view text) const {
  return prefixes_.matches(text) || suffixes_.matches(text) || std::ranges::binary_search(wholes_, text) ||
         parts_.matches(text) || others_.matches(text);
}

Extractor::Extractor(const Value& pattern)
    : regex_(compile_regex(require_text(pattern, "the pattern of `extract`"))) {}
Extractor::~Extractor() = default;

Value Extractor::extract(std::string_view text) const {
  std::array<re2::StringPiece, 2> groups;
  const int wanted = std::min(regex_->NumberOfCapturingGroups(), 1);
  if (!regex_->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, groups.data(), wanted + 1))
    return {};
  const re2::StringPiece group = groups[wanted];
  return group.data() == nullptr ? Value() : Value::of_text({group.data(), group.size()});
}

}  // namespace weir
