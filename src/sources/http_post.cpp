#include "sources/http_post.h"

#include <boost/asio/post.hpp>
#include <fmt/core.h>

#include "core/json.h"
#include "core/unicode.h"
#include "io/wall_clock.h"
#include "sources/file_bytes.h"
#include "sources/file_compression.h"
#include "sources/file_lines.h"

namespace weir {
namespace {

constexpr std::size_t kSliceBytes = std::size_t{128} << 10;

/// Most bodies are small, so `starts_as_json_lines` would parse all of each. This parses one line.
bool is_plainly_json_lines(std::string_view text) {
  Arena arena;
  const std::string_view first = text.substr(0, text.find('\n'));
  if (first.size() > kSliceBytes || !first.starts_with('{') || !parse_json(first, arena)) return false;
  for (std::size_t end = first.size(); end + 1 < std::min(text.size(), kSliceBytes);
       end = std::min(text.find('\n', end + 1), text.size())) {
    if (text[end + 1] != '{') return false;
  }
  return true;
}

HttpResponse unreadable_body(const std::runtime_error& error) {
  return {400, fmt::format("The body cannot be read: {}.\n", error.what())};
}

HttpResponse receipt(const std::vector<Reject>& first_rejects, std::uint64_t rejects) {
  std::string body = fmt::format(R"({{"rejected":{},"rejects":[)", rejects);
  for (const Reject& reject : first_rejects) {
    if (body.back() != '[') body += ',';
    body += fmt::format(R"({{"line":{},"reason":"{}","cause":)", reject.line, to_string(reject.reason));
    write_json_text(Reframer::cause_of(reject), body);
    body += '}';
  }
  return {200, body + "]}\n", "application/json"};
}

}  // namespace

HttpPost::HttpPost(boost::asio::io_context& io, HttpRequest& request, Sender& sender, Options options)
    : io_(io), request_(request), sender_(sender), options_(std::move(options)), patience_(io) {}

std::function<void()> HttpPost::later(Step step) {
  return [&io = io_, weak = weak_from_this(), step] {
    boost::asio::post(io, [weak, step] {
      if (const auto self = weak.lock()) (*self.*step)();
    });
  };
}

void HttpPost::start() {
  // Its decoder may ask for a window of 128 MiB, however small the body.
  if (compression_of(request_.body) == Compression::zstd)
    return options_.on_done({415, "The body is compressed with zstd. Use gzip, or no compression.\n"});
  unpack();
}

// All of it is unpacked before any is sent, because a fault may show only at the end.
void HttpPost::unpack() {
  const bool is_packed = compression_of(request_.body).has_value();
  try {
    if (!decoded_) decoded_ = decode_bytes(read_view(request_.body));
    if (!is_packed) {
      text_ = std::move(request_.body);
      if (text_.starts_with(kByteOrderMark)) text_.erase(0, kByteOrderMark.size());
    } else if (append_read(decoded_, text_) > 0) {
      if (text_.size() > options_.max_body_bytes)
        return options_.on_done(HttpResponse::too_large(options_.max_body_bytes));
      if (!request_.memory.resize(request_.body.size() + text_.size()))
        return options_.on_done(HttpResponse::busy());
      return later(&HttpPost::unpack)();
    }
    std::string head;
    if (!options_.unwrap.empty() ||
        !(is_plainly_json_lines(text_) || starts_as_json_lines(read_view(text_), head)))
      reframer_.emplace(options_.unwrap);
  } catch (const std::runtime_error& error) {
    return options_.on_done(unreadable_body(error));
  }
  decoded_ = {};
  std::string().swap(request_.body);
  if (reframer_) return reframe();
  lines_ = std::move(text_);
  await_room();
}

void HttpPost::reframe() {
  const std::string_view slice = std::string_view(text_).substr(reframed_bytes_, kSliceBytes);
  reframed_bytes_ += slice.size();
  const bool is_last = reframed_bytes_ == text_.size();
  reframer_->feed(slice);
  if (is_last) reframer_->end_document();
  lines_ += reframer_->take_lines();
  // Only flaws make it grow, since each gets its cause.
  if (lines_.size() > 2 * options_.max_body_bytes)
    return options_.on_done(HttpResponse::too_large(options_.max_body_bytes));
  if (!request_.memory.resize(std::max(text_.size(), lines_.size())))
    return options_.on_done(HttpResponse::busy());
  if (!is_last) return later(&HttpPost::reframe)();
  std::string().swap(text_);
  await_room();
}

void HttpPost::await_room() {
  is_waiting_ = true;
  if (sender_.has_room(later(&HttpPost::send))) return send();
  patience_.expires_after(std::chrono::nanoseconds(kPostPatience));
  patience_.async_wait([weak = weak_from_this()](const boost::system::error_code&) {
    const auto self = weak.lock();
    if (self && std::exchange(self->is_waiting_, false)) self->options_.on_done(HttpResponse::busy());
  });
}

void HttpPost::send() {
  if (!std::exchange(is_waiting_, false)) return;
  // A last line that waited for `confirm` to end it could be logged apart from the rest.
  if (!lines_.empty() && !lines_.ends_with('\n')) lines_ += '\n';
  log_together(options_.log, [this] {
    sender_.send(std::exchange(lines_, {}), wall_time());
    options_.on_sent();
  });
  const CommitLog::Place place = options_.log != nullptr ? options_.log->end() : 0;
  if (options_.log != nullptr) options_.log->hurry(place);
  confirm(place);
}

void HttpPost::confirm(CommitLog::Place logged_at) {
  sender_.confirm([&io = io_, weak = weak_from_this(), log = options_.log, logged_at](
                      const std::vector<Reject>& first, std::uint64_t rejects) {
    const auto answer = [&io, weak, response = receipt(first, rejects)] {
      boost::asio::post(io, [weak, response] {
        if (const auto self = weak.lock()) self->options_.on_done(response);
      });
    };
    if (log == nullptr) return answer();
    log->when_synced(logged_at, answer);
  });
}

}  // namespace weir
