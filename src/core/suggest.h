#pragma once

#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weir {

/// The candidate that `word` is most likely a slip for, or empty if none is near.
std::string_view nearest_name(std::string_view word, std::span<const std::string_view> candidates);

/// "; did you mean `x`?" to end a message with, or empty. `candidates` is a range of strings or views.
template <std::ranges::input_range Range>
std::string did_you_mean(std::string_view word, Range&& candidates) {
  const std::string_view name =
      nearest_name(word, std::vector<std::string_view>(std::from_range, candidates));
  return name.empty() ? std::string() : "; did you mean `" + std::string(name) + "`?";
}

}  // namespace weir
