#include "sinks/file_sink.h"

#include "io/line_file.h"

namespace weir {
namespace {

class FileSink final : public Sink {
 public:
  explicit FileSink(std::filesystem::path path) : path_(std::move(path)), file_(open()) {}

  std::size_t write(std::string_view lines) override { return file_->append(lines); }

  /// If the path cannot be opened, the old file stays in use.
  bool reopen() override {
    file_ = open();
    return true;
  }

  void finish() override { file_->sync(); }

 private:
  std::unique_ptr<LineFile> open() const {
    return std::make_unique<LineFile>(path_, LineFile::Readers::as_umask_allows);
  }

  std::filesystem::path path_;
  std::unique_ptr<LineFile> file_;
};

}  // namespace

SinkOpener read_file_sink(const YamlNode& node, SettingsContext& context) {
  const Settings settings(node, "a file sink", context, {"type", "path"});
  settings.require("path");
  return {[path = settings.output_path("path").value_or("")] { return std::make_unique<FileSink>(path); }};
}

}  // namespace weir
