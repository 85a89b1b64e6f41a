#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "io/lines.h"
#include "sources/file_framer.h"
#include "weir/engine.h"

namespace weir {

/// Told where lines came from, in order, before they are given out.
using OriginListener = std::function<void(std::span<const LineOrigin>)>;

/// The JSON lines of a file in any form that weir reads; see `decode_bytes` and JsonFramer. A file that
/// starts as JSON lines is passed on as it is, and `listener` is never called: its line numbers are the
/// file's. This reads at once, as far as the first object. It and the reader throw as the readers of
/// file_bytes.h.
Engine::Reader read_json_lines(Engine::Reader raw, const std::string& unwrap, OriginListener listener);

/// As `read_json_lines`, for bytes that `decode_bytes` gave.
Engine::Reader frame_json_lines(Engine::Reader bytes, const std::string& unwrap, OriginListener listener);

/// Whether text starts as JSON lines, and so needs no JsonFramer. Reads into `head` until it has seen an
/// object. Throws std::runtime_error if the text looks like CSV.
bool starts_as_json_lines(const Engine::Reader& reader, std::string& head);

}  // namespace weir
