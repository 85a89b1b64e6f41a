#include "sinks/reject_file.h"

#include <algorithm>

#include "core/json.h"
#include "core/time_text.h"
#include "io/wall_clock.h"

namespace weir {
namespace {

constexpr std::size_t kRejectBufferBytes = std::size_t{64} << 10;

void write_reject_field(std::string_view key, std::string_view text, std::string& out) {
  out.append(",\"").append(key).append("\":");
  write_json_text(text, out);
}

void start_reject(std::string& out) {
  out += R"({"time":")";
  write_time(wall_time(), out);
  out += '"';
}

}  // namespace

RejectFile::RejectFile(std::filesystem::path path, std::uint64_t max_bytes)
    : path_(std::move(path)), max_bytes_(max_bytes) {
  open();
}

void RejectFile::open() { file_ = std::make_unique<LineFile>(path_, LineFile::Readers::owner); }

void RejectFile::add(const Reject& reject) {
  const std::scoped_lock lock(mutex_);
  start_reject(buffer_);
  write_reject_field("source", reject.source, buffer_);
  write_reject_field("sender", reject.sender, buffer_);
  buffer_ += R"(,"line":)" + std::to_string(reject.line);
  end_reject(to_string(reject.reason), reject.cause, reject.text);
}

void RejectFile::add_refused(std::string_view sink, std::string_view cause, std::string_view reply,
                             std::string_view record) {
  const std::scoped_lock lock(mutex_);
  start_reject(buffer_);
  write_reject_field("sink", sink, buffer_);
  write_reject_field("reply", reply, buffer_);
  end_reject("refused", cause, record);
}

void RejectFile::end_reject(std::string_view reason, std::string_view cause, std::string_view text) {
  write_reject_field("reason", reason, buffer_);
  write_reject_field("cause", cause, buffer_);
  write_reject_field("text", text, buffer_);
  buffer_ += "}\n";
  if (buffer_.size() >= kRejectBufferBytes) write_buffer();
}

void RejectFile::flush() {
  const std::scoped_lock lock(mutex_);
  if (!buffer_.empty()) write_buffer();
}

void RejectFile::reopen() {
  const std::scoped_lock lock(mutex_);
  file_.reset();
}

void RejectFile::write_buffer() {
  std::string_view rest = buffer_;
  try {
    if (!file_) open();
    if (const std::uint64_t size = file_->file().size(); size > 0 && size + rest.size() > max_bytes_) {
      // Someone may have moved the file away already. A link stays, and its target is renamed.
      std::error_code gone;
      const std::filesystem::path full = std::filesystem::canonical(path_, gone);
      if (!gone) std::filesystem::rename(full, full.string() + ".1");
      open();
    }
    while (!rest.empty()) rest.remove_prefix(file_->append(rest));
  } catch (const std::system_error& error) {
    file_.reset();
    unwritten_ += std::ranges::count(rest, '\n');
    error_log_.warn([&] { return std::string("rejects are counted but not kept: ") + error.what(); });
  }
  buffer_.clear();
}

}  // namespace weir
