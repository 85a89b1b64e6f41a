#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "cli/replay_origins.h"
#include "weir/engine.h"

namespace weir {

struct ReplayInput {
  std::string name;
  std::function<Engine::Reader()> open;  ///< Gives the raw bytes.
  bool repeatable = true;                ///< Whether it can be opened twice, as a pipe cannot.
  std::uint64_t size = 0;                ///< 0 if unknown.
};

/// A path, or `-` for stdin. Throws UsageError if there is no such file.
ReplayInput file_input(const std::string& path);
std::vector<ReplayInput> file_inputs(const std::vector<std::string>& paths);

/// The input as JSON lines, whose errors carry its name. Its raw bytes pass through the reader that `wrap`
/// makes.
Engine::Reader open_lines(const ReplayInput& input, const std::string& unwrap, LineOrigins& origins,
                          const std::function<Engine::Reader(Engine::Reader)>& wrap);

}  // namespace weir
