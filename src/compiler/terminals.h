#pragma once

#include "compiler/registers.h"

namespace weir {

/// Compiles a rule's actions, and what else happens at its end, into `node.terminal`.
void build_terminal(Network& network, Memories& memories, Registers& registers, Node& node, RuleId rule);

/// Ranks the terminals, and says how each write fills its fact. Layouts and slots must be final.
void finish_terminals(Network& network);

}  // namespace weir
