#include "sinks/file_sink.h"

#include <unistd.h>

#include <mutex>

#include "io/line_file.h"
#include "sinks/file_tail.h"

namespace weir {
namespace {

class FileSink final : public Sink {
 public:
  explicit FileSink(std::filesystem::path path) : path_(std::move(path)) { use(open()); }

  std::size_t write(std::string_view lines) override {
    if (tail_) return skip_written(lines);
    const std::size_t size = file_->append(lines);
    const std::size_t whole = whole_lines_size(lines.substr(0, size));
    torn_bytes_ = (whole > 0 ? 0 : torn_bytes_) + size - whole;
    if (mark_.file != 0) mark_.offset = ::lseek(file_->file().descriptor(), 0, SEEK_CUR) - torn_bytes_;
    return size;
  }

  /// If the path cannot be opened, the old file stays in use.
  bool reopen() override {
    std::shared_ptr<LineFile> next = open();
    if (mark_.file != 0 && next->file().identity() == mark_.file) return false;
    // The next file gets that line whole.
    if (torn_bytes_ > 0 && file_->file().size() == mark_.offset + torn_bytes_)
      file_->file().truncate(mark_.offset);
    sync();
    use(std::move(next));
    return true;
  }

  void sync() override {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<LineFile> file = file_;
    lock.unlock();
    try {
      if (file->file().identity() != 0) file->file().sync();
    } catch (const std::system_error& error) {
      throw SinkClosed(error.what());
    }
  }

  FileMark mark() const override { return tail_ ? tail_->mark() : mark_; }

  bool resume(FileMark mark) override {
    tail_ = FileTail::find(path_, mark);
    return tail_ && tail_->is_original();
  }

 private:
  std::shared_ptr<LineFile> open() const {
    auto file = std::make_shared<LineFile>(path_, LineFile::Readers::as_umask_allows);
    if (file->file().identity() != 0) sync_name(path_);
    return file;
  }

  void use(std::shared_ptr<LineFile> file) {
    mark_ = {file->file().identity(), file->file().size()};
    torn_bytes_ = 0;
    const std::scoped_lock lock(mutex_);
    file_ = std::move(file);
  }

  std::size_t skip_written(std::string_view lines) {
    const std::size_t size = tail_->skip(lines);
    if (size > 0) return size;
    use(open());  // Its end may have been mended.
    tail_.reset();
    return 0;
  }

  std::filesystem::path path_;
  std::mutex mutex_;  ///< For changing `file_`, and for other threads to read it.
  std::shared_ptr<LineFile> file_;
  FileMark mark_;
  std::size_t torn_bytes_ = 0;  ///< Of a line that has been written only in part.
  std::unique_ptr<FileTail> tail_;
};

}  // namespace

SinkOpener read_file_sink(const YamlNode& node, SettingsContext& context) {
  const Settings settings(node, "a file sink", context, {"type", "path"});
  settings.require("path");
  return {[path = settings.output_path("path").value_or("")] { return std::make_unique<FileSink>(path); }};
}

}  // namespace weir
