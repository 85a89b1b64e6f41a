#pragma once

#include <algorithm>
#include <vector>

namespace weir {

/// One step in merging a heap of sorted runs. `take` consumes the front of the earliest, and tells whether
/// that has more.
template <class Run>
void take_earliest(std::vector<Run>& heap, auto is_later, auto take) {
  std::ranges::pop_heap(heap, is_later);
  if (take(heap.back())) {
    std::ranges::push_heap(heap, is_later);
  } else {
    heap.pop_back();
  }
}

}  // namespace weir
