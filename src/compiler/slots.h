#pragma once

#include "compiler/network.h"

namespace weir {

/// Settles how a fact enters: the slots that its fields are copied to, the columns that are computed from
/// them, and the filters that it meets. The layouts and the order of the ports must be final.
void finish_inlets(Network& network);

}  // namespace weir
