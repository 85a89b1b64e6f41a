#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>

#include "io/line_file.h"
#include "io/log.h"
#include "io/samples.h"
#include "weir/output.h"

namespace weir {

/// Rejects as JSON lines, in a file that only its owner can read. A full file is renamed to PATH.1, in
/// place of the one before. It never holds input back: what cannot be written is counted. Thread-safe.
class RejectFile {
 public:
  /// Throws std::system_error.
  RejectFile(std::filesystem::path path, std::uint64_t max_bytes);
  ~RejectFile() { flush(); }

  /// Buffers the reject, so that a flood of them is cheap.
  void add(const Reject& reject);
  /// A record that a sink's receiver will never take.
  void add_refused(std::string_view sink, std::string_view cause, std::string_view reply,
                   std::string_view record);
  void flush();
  /// On SIGHUP.
  void reopen();
  /// Rejects that could not be written.
  const Count& unwritten() const { return unwritten_; }

 private:
  void open();
  void end_reject(std::string_view reason, std::string_view cause, std::string_view text);
  void write_buffer();

  std::filesystem::path path_;
  std::uint64_t max_bytes_;
  std::mutex mutex_;
  std::unique_ptr<LineFile> file_;  ///< Null after a failure, until the next write.
  std::string buffer_;
  Count unwritten_{0};
  LimitedLog error_log_;
};

}  // namespace weir
