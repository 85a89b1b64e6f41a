#pragma once

#include <memory>
#include <vector>

#include "rete/item.h"
#include "rete/left_memory.h"
#include "rete/memory_access.h"

namespace weir {

struct Partition;

/// The matches of event rules that wait at a `next`.
class Waits {
 public:
  explicit Waits(Partition& partition);
  ~Waits();

  /// The match in hand has come to a node that waits.
  void begin(const Node& node);
  /// An event that the node's matches may be waiting for.
  void feed(NodeId node, const Item& item, Age age);
  /// An `until` event.
  void end(NodeId node, const Item& item);

  const LeftMemory& memory(NodeId node) const;
  MemoryAccess access(NodeId node);
  void take_over(NodeId node, Waits& from, NodeId from_node);

 private:
  class Room;
  std::vector<std::unique_ptr<Room>> rooms_;  ///< By node.
};

}  // namespace weir
