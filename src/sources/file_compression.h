#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "weir/engine.h"

namespace weir {

enum class Compression : std::uint8_t { gzip, zstd };

/// By the first four bytes.
std::optional<Compression> compression_of(std::string_view head);

/// The reader throws std::runtime_error if the data is cut short, or fails its checksum.
Engine::Reader decompress(Compression compression, Engine::Reader compressed);

}  // namespace weir
