#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

namespace weir {

/// The number of leading elements for which `precedes` holds. Unlike std::partition_point, it has no branch
/// that depends on the elements, and so none to be guessed wrong.
template <class Element, class Precedes>
std::size_t partition_point_branchless(std::span<const Element> elements, Precedes precedes) {
  std::size_t first = 0;
  for (std::size_t left = elements.size(); left > 0; left /= 2)
    first += (left - left / 2) & -static_cast<std::size_t>(precedes(elements[first + left / 2]));
  return first;
}

/// The number of leading elements for which `precedes` holds, searched for outwards from a guess that is at
/// most their count. A good guess touches a cache line or two, and a bad one twice as many as a binary
/// search.
template <class Element, class Precedes>
std::size_t partition_point_near(std::span<const Element> elements, std::size_t guess, Precedes precedes) {
  std::size_t low = guess;
  std::size_t high = guess;
  for (std::size_t leap = 1; high < elements.size() && precedes(elements[high]); leap *= 2) {
    low = high + 1;
    high = std::min(high + leap, elements.size());
  }
  for (std::size_t leap = 1; low > 0 && !precedes(elements[low - 1]); leap *= 2) {
    high = low - 1;
    low -= std::min(leap, low);
  }
  return std::ranges::partition_point(elements.subspan(low, high - low), precedes) - elements.begin();
}

}  // namespace weir
