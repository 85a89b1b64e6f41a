#include "core/suggest.h"

#include <absl/strings/ascii.h>

#include <algorithm>

namespace weir {
namespace {

constexpr std::size_t kLongestName = 200;

std::string without_case_or_separators(std::string_view name) {
  std::string plain;
  for (const char c : name) {
    if (c != '_' && c != '-') plain += absl::ascii_tolower(c);
  }
  return plain;
}

/// Swapping two neighbours is one edit.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector row(std::from_range, std::views::iota(0UZ, to.size() + 1));
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> two_above = row;
  for (std::size_t i = 1; i <= from.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
        row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string_view nearest_name(std::string_view word, std::span<const std::string_view> candidates) {
  if (word.size() > kLongestName) return {};
  const std::string plain = without_case_or_separators(word);
  std::string_view nearest;
  std::size_t least = (plain.size() + 1) / 3 + 1;
  for (const std::string_view candidate : candidates) {
    if (candidate == word || candidate.size() > kLongestName) continue;
    const std::size_t distance = edit_distance(plain, without_case_or_separators(candidate));
    if (distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

}  // namespace weir
