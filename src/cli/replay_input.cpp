#include "cli/replay_input.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "cli/commands.h"
#include "sources/file_bytes.h"
#include "sources/file_lines.h"
#include "weir/errors.h"

namespace weir {
namespace {

/// Puts the file's name before what `action` throws.
auto naming(const std::string& name, const auto& action) {
  try {
    return action();
  } catch (const OutOfMemory&) {
    throw;  // A reader that waits for a pipe looks after the engine meanwhile.
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(name + ": " + error.what());
  }
}

}  // namespace

ReplayInput file_input(const std::string& path) {
  namespace fs = std::filesystem;
  if (path == "-") return {"stdin", [] { return read_descriptor(STDIN_FILENO); }, false};
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) throw UsageError(fmt::format("{}: {}", path, error.message()));
  if (fs::is_directory(status)) throw UsageError(fmt::format("{}: is a folder; name the files in it", path));
  const bool regular = fs::is_regular_file(status);
  return {path, [path] { return read_file(path); }, regular, regular ? fs::file_size(path) : 0};
}

std::vector<ReplayInput> file_inputs(const std::vector<std::string>& paths) {
  if (std::ranges::count(paths, "-") > 1) throw UsageError("stdin (-) can be read only once");
  return {std::from_range, paths | std::views::transform(file_input)};
}

Engine::Reader open_lines(const ReplayInput& input, const std::string& unwrap, LineOrigins& origins,
                          const std::function<Engine::Reader(Engine::Reader)>& wrap) {
  Engine::Reader lines =
      naming(input.name, [&] { return read_json_lines(wrap(input.open()), unwrap, origins.listener()); });
  return [name = input.name, lines = std::move(lines)](std::span<char> buffer) {
    return naming(name, [&] { return lines(buffer); });
  };
}

}  // namespace weir
