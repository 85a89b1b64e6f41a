#pragma once

#include <memory>
#include <vector>

#include "compiler/network.h"
#include "rete/accumulator.h"

namespace weir {

/// A node's aggregates over members that are shown to it one by one, oldest first, and never leave.
class Gathering {
 public:
  /// With `keeps_values`, a member need not outlive the call that adds it.
  Gathering(const Node& node, bool keeps_values);

  /// Takes `context.fact`.
  void add(Context& context);
  /// Writes the node's results to their registers.
  void bind(Context& context, Value* registers) const;
  void clear();
  std::uint64_t size() const { return size_; }

 private:
  const Node& node_;
  bool keeps_values_;
  std::uint64_t size_ = 0;
  std::vector<std::unique_ptr<Accumulator>> accumulators_;  ///< By result; null for `count()`.
  Arena kept_;
};

}  // namespace weir
