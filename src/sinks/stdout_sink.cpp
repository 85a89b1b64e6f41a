#include "sinks/stdout_sink.h"

#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "io/file.h"

namespace weir {
namespace {

class StdoutSink final : public Sink {
 public:
  std::size_t write(std::string_view lines) override {
    try {
      return write_some(STDOUT_FILENO, lines);
    } catch (const std::system_error& error) {
      // A full disk may get room again, but a reader that has gone does not come back.
      if (is_out_of_room(error)) throw;
      throw SinkClosed(error.what());
    }
  }

  void sync() override {
    if (file_ != 0 && ::fdatasync(STDOUT_FILENO) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot sync");
  }

  FileMark mark() const override { return {file_}; }

 private:
  std::uint64_t file_ = identity_of("/dev/stdout");
};

}  // namespace

std::unique_ptr<Sink> open_stdout_sink() { return std::make_unique<StdoutSink>(); }

SinkOpener read_stdout_sink(const YamlNode& node, SettingsContext& context) {
  const Settings settings(node, "a stdout sink", context, {"type"});
  // Two threads that write to one pipe would cut into each other's lines.
  const std::filesystem::path path = "/dev/stdout";
  if (std::ranges::contains(context.outputs, path)) {
    context.diagnostics.error(settings.position_of("type"), "there can be only one stdout sink");
  }
  context.outputs.push_back(path);
  return {open_stdout_sink};
}

}  // namespace weir
