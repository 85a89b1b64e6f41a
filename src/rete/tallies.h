#pragma once

#include <memory>
#include <vector>

#include "rete/item.h"
#include "rete/memory_access.h"
#include "rete/trail.h"

namespace weir {

struct Partition;

/// The open windows of `every`. They keep each group's aggregates, not its events.
class Tallies {
 public:
  explicit Tallies(Partition& partition);
  ~Tallies();

  void add(NodeId node, const Item& item, Age age);
  Trail trail(NodeId node) const;
  MemoryAccess access(NodeId node);

 private:
  class Window;
  std::vector<std::unique_ptr<Window>> windows_;  ///< By node.
};

}  // namespace weir
