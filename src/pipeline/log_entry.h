#pragma once

#include "core/packing.h"
#include "pipeline/chunk.h"

// Messages as entries of an InputLog. docs/state-format.md has their content.

namespace weir {

/// Does nothing for a message that decides no result.
void append_to_log(const Chunk& message, InputLog& log);

/// The message of an entry. A `reload` has only its `rules_source`, which points into the entry.
/// `senders` are those that are open, and are kept up to date. Throws BadState.
std::shared_ptr<Chunk> read_log_entry(std::string_view entry, Senders& senders);

/// What a sender was opened with.
void pack_sender(const SenderState& sender, Packer& out);
std::shared_ptr<SenderState> unpack_sender(Unpacker& in);

}  // namespace weir
