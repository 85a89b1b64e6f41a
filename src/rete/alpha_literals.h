#pragma once

#include <absl/strings/match.h>

#include <string>
#include <string_view>
#include <vector>

namespace weir {

/// Text to look for, which is never empty.
struct SearchLiteral {
  std::string text;
  /// Then it is ASCII, and is found in any case, as RE2 folds it.
  bool caseless = false;

  auto operator<=>(const SearchLiteral&) const = default;
  bool starts(std::string_view other) const {
    return caseless ? absl::StartsWithIgnoreCase({other.data(), other.size()}, text)
                    : other.starts_with(text);
  }
  bool is_short() const { return text.size() < 4; }
};

/// Literals of which at least one is needed.
using LiteralChoice = std::vector<SearchLiteral>;

/// Choices that every text must satisfy in which a valid RE2 pattern is found. The most selective come
/// first, and there may be none.
/// RE2's own prefilter gives much the same, but only by compiling the pattern a second time.
std::vector<LiteralChoice> required_literals(std::string_view regex);

}  // namespace weir
