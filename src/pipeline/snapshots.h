#pragma once

#include <memory>

#include "pipeline/saving.h"

// As bytes, each block of a snapshot follows its size in 8 bytes, the lowest first.

namespace weir {

/// No other thread may be at work on the generation during this call, which is short at any size.
std::unique_ptr<Snapshot> take_snapshot(Generation& generation);

/// The blocks in a snapshot's bytes. It throws BadState if they end early.
BlockReader blocks_of(const Engine::Reader& bytes);

}  // namespace weir
