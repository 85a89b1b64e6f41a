#include "sinks/file_tail.h"

#include <fcntl.h>

namespace weir {
namespace {

std::filesystem::path path_with_identity(const std::filesystem::path& path, std::uint64_t identity) {
  namespace fs = std::filesystem;
  if (identity_of(path) == identity) return path;
  std::error_code error;
  const fs::path target = fs::weakly_canonical(path, error);
  for (fs::recursive_directory_iterator entry(folder_of(error ? path : target),
                                              fs::directory_options::skip_permission_denied, error);
       entry != fs::end(entry); entry.increment(error)) {
    if (identity_of(entry->path()) == identity) return entry->path();
    if (entry.depth() > 0) entry.disable_recursion_pending();
  }
  return path;
}

}  // namespace

std::unique_ptr<FileTail> FileTail::find(const std::filesystem::path& path, FileMark mark) {
  const std::filesystem::path found = path_with_identity(path, mark.file);
  return identity_of(found) == 0 ? nullptr : std::make_unique<FileTail>(found, mark);
}

// After a kill, its lines may be only in the kernel's memory.
FileTail::FileTail(const std::filesystem::path& path, FileMark mark)
    : file_(path, O_RDONLY), stream_(path, std::ios::binary), mark_(mark) {
  if (const int error = errno; !stream_)
    throw std::system_error(error, std::generic_category(), "cannot open " + path.string());
  file_.sync();
}

std::size_t FileTail::skip(std::string_view lines) {
  stream_.clear();
  stream_.seekg(static_cast<std::streamoff>(mark_.offset));
  std::size_t skipped = 0;
  for (std::string found; skipped < lines.size() && std::getline(stream_, found);) {
    const std::string_view line = first_line(lines.substr(skipped));
    if (!stream_.eof()) found += '\n';
    if (found == line) {
      skipped += line.size();
    } else if (const std::string_view start = found.c_str(); line.starts_with(start)) {
      // What has been skipped must be reported before anything can fail.
      if (skipped > 0 || !mend(start, line)) break;
      mark_.offset += line.size();
      return line.size();
    }
    mark_.offset += found.size();
  }
  return skipped;
}

/// The file ends after `start`, or has the zeros that some file systems leave where a write was lost.
bool FileTail::mend(std::string_view start, std::string_view line) {
  const std::uint64_t end = mark_.offset + start.size();
  if (end < file_.size() && !is_original()) return false;
  const File writer(file_.path(), O_WRONLY | O_APPEND);
  if (end < file_.size()) writer.truncate(end);
  writer.write(line.substr(start.size()));
  writer.sync();
  return true;
}

}  // namespace weir
