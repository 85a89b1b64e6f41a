#pragma once

#include <map>
#include <set>

#include "compiler/memories.h"

namespace weir {

/// Gives a register to each value that a node reads from an earlier one, and has it carried through the
/// left memories between them. What nothing reads is never copied.
class Registers {
 public:
  /// When a node reads a value: as a match arrives, or also after the match has stood in its left memory.
  enum class When : std::uint8_t { on_arrival, later };

  Registers(Network& network, Memories& memories) : network_(network), memories_(memories) {}

  std::uint32_t add() { return network_.registers++; }
  std::uint32_t use(Node& reader, const Reference& reference, When when);
  /// As `use`, for an action: a `collect` is left to be built when the rule fires, where it can be.
  std::uint32_t use_in_action(Node& terminal, const Reference& reference);
  /// The register of the trigger's moment.
  std::uint32_t use_start(Node& reader);
  /// kThis is a row of `layout`.
  Evaluator compile(Node& reader, const ExprPtr& expr, When when, LayoutId layout = kNoId);

  /// Lays out the left memories.
  void finish();

 private:
  Node& binder(const Node& reader, int binding);
  std::uint32_t define(Node& node, const Reference& reference);
  void define_output(Node& node, const std::string& name, std::uint32_t target);
  void carry(const Node& reader, const Node& source, std::uint32_t value, When when);

  Network& network_;
  Memories& memories_;
  std::map<std::pair<NodeId, Reference>, std::uint32_t> registers_;
  std::map<NodeId, std::set<std::uint32_t>> carried_;
};

/// Whether matches stand in a left memory at this node.
bool has_left_memory(const Node& node);

}  // namespace weir
