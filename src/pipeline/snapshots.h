#pragma once

#include <memory>

#include "pipeline/saving.h"

// As bytes, each block of a snapshot follows its size in 8 bytes, the lowest first.

namespace weir {

/// No other thread may be at work on the generation during this call, which is short at any size.
std::unique_ptr<Snapshot> take_snapshot(Generation& generation);

/// As `take_snapshot`, but it takes as long as the writing does.
void write_snapshot(Generation& generation, const std::function<void(std::string_view)>& write);

/// What goes before a block of this size.
std::string block_head(std::uint64_t size);

/// The blocks in a snapshot's bytes. It throws BadState if they end early.
BlockReader blocks_of(const Engine::Reader& bytes);

}  // namespace weir
