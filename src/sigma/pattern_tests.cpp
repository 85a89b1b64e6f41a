#include "sigma/pattern_tests.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/unicode.h"
#include "sigma/trees.h"

namespace weir {
namespace {

std::string pattern_as_regex(std::string_view pattern) {
  std::string regex = "(?s)^";
  for (const char byte : pattern) {
    if (byte == kAnyRun) {
      regex += ".*";
    } else if (byte == kAnyCharacter) {
      regex += '.';
    } else if (byte == kAnyDash) {
      regex += fmt::format("[{}]", fmt::join(kWindowsDashes, ""));
    } else {
      if (absl::ascii_ispunct(static_cast<unsigned char>(byte))) regex += '\\';
      regex += byte;
    }
  }
  return regex + '$';
}

/// The function that tests a pattern, and its argument. Equality is "==", and "has" takes any text.
std::pair<std::string_view, std::string> plainest_test(std::string_view pattern) {
  const std::size_t first = pattern.find_first_not_of(kAnyRun);
  if (first == std::string_view::npos) return {pattern.empty() ? "==" : "has", ""};
  const std::size_t last = pattern.find_last_not_of(kAnyRun);
  const std::string_view middle = pattern.substr(first, last + 1 - first);
  if (middle.find_first_of(kSigmaWildcards) == std::string_view::npos) {
    const bool open_end = last + 1 < pattern.size();
    if (first > 0) return {open_end ? "contains" : "endsWith", std::string(middle)};
    return {open_end ? "startsWith" : "==", std::string(middle)};
  }
  // A glob has no way to say these.
  if (middle.find_first_of(std::string{'*', '?', kAnyDash}) != std::string_view::npos)
    return {"matches", pattern_as_regex(pattern)};
  std::string glob(pattern);
  std::ranges::replace(glob, kAnyRun, '*');
  std::ranges::replace(glob, kAnyCharacter, '?');
  return {"glob", glob};
}

/// The longest run of characters that JSON has no short escape for.
std::string_view longest_unescaped_run(std::string_view pattern) {
  std::string_view longest;
  std::size_t start = 0;
  for (std::size_t i = 0; i <= pattern.size(); ++i) {
    const char byte = i < pattern.size() ? pattern[i] : '\0';
    const bool is_plain = static_cast<unsigned char>(byte) >= ' ' && byte != '"' && byte != '\\' &&
                          byte != '/' && !kSigmaWildcards.contains(byte);
    if (is_plain) continue;
    if (i - start > longest.size()) longest = pattern.substr(start, i - start);
    start = i + 1;
  }
  return longest;
}

}  // namespace

ExprPtr comparable_text(ExprPtr value, bool cased) {
  return tree::call(cased ? "asText" : "caseless", {std::move(value)});
}

ExprPtr fits_any_pattern(const ExprPtr& value, const std::vector<SigmaPattern>& patterns, bool cased) {
  Arena arena;
  std::map<std::string_view, std::vector<std::string>> by_function;
  for (const SigmaPattern& pattern : patterns) {
    auto [function, argument] = plainest_test(cased ? pattern : fold_case(pattern, arena));
    by_function[function].push_back(std::move(argument));
  }
  const ExprPtr subject = comparable_text(value, cased);
  if (by_function.contains("has")) return tree::call("has", {subject});
  std::vector<ExprPtr> tests;
  for (const auto& [function, arguments] : by_function) {
    const ExprPtr constants = tree::one_or_list(arguments);
    tests.push_back(function == "==" ? tree::is_among(subject, constants)
                                     : tree::call(std::string(function), {subject, constants}));
  }
  return tree::any_of(std::move(tests));
}

ExprPtr may_hold_any_pattern(const std::vector<SigmaPattern>& patterns) {
  Arena arena;
  std::vector<std::string> parts;
  for (const SigmaPattern& pattern : patterns) {
    const std::string_view run = longest_unescaped_run(pattern);
    if (run.empty()) return tree::boolean(true);
    parts.emplace_back(fold_case(run, arena));
  }
  return tree::call("contains", {comparable_text(tree::read("this"), false), tree::one_or_list(parts)});
}

}  // namespace weir
