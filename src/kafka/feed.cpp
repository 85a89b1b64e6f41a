#include "kafka/feed.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "core/json.h"
#include "core/unicode.h"
#include "pipeline/object_reader.h"
#include "sources/file_framer.h"

namespace weir {
namespace {

bool is_list(std::string_view json) {
  const auto first = std::ranges::find_if_not(json, absl::ascii_isspace);
  return first != json.end() && *first == '[';
}

}  // namespace

void Feed::start_at(FeedCursor cursor) {
  sent_cursor_ = cursor;
  fetched_ = cursor.offset;
  lines_ = cursor.lines;
}

FeedCursor Feed::cursor() const {
  return {waiting() == 0 ? fetched_ : messages_[sent_].offset, sent_cursor_.lines, sent_cursor_.newest};
}

void Feed::take(std::int64_t offset, std::string_view value) {
  if (offset < fetched_) return;
  fetched_ = offset + 1;
  if (value.ends_with('\n')) value.remove_suffix(1);
  if (value.starts_with(kByteOrderMark)) value.remove_prefix(kByteOrderMark.size());
  std::uint64_t lines = 1;
  if (is_list(value) || value.contains('\n')) [[unlikely]] {
    JsonFramer framer;
    framer.feed(value);
    framer.finish();
    text_ += framer.lines().text;
    lines = framer.lines().origins.size();
  } else {
    text_ += value;
    text_ += '\n';
  }
  lines_ += lines;
  offsets_.add(offset, lines_, lines);
  messages_.push_back({offset, dropped_bytes_ + text_.size(), lines_});
  ++unscanned_;
}

void Feed::take_tombstone(std::int64_t offset, std::string_view key, bool deletes) {
  std::string line;
  if (deletes) {
    line = "{";
    write_json_text(options().key, line);
    line += ':';
    write_json_text(key, line);
    line += R"(,"tombstone":true})";
  } else {
    // Text is no object, so the engine rejects it, and the rejects show it.
    write_json_text(
        "a tombstone for '" + std::string(key) +
            "'; only a broadcast topic with a 'key' and a type with 'delete: tombstone' take them",
        line);
  }
  take(offset, line);
}

void Feed::scan(TimeScanner& scanner, Time latest) {
  const std::size_t first = messages_.size() - std::min(std::exchange(unscanned_, 0), waiting());
  if (first == messages_.size()) return;
  const bool follows = first > sent_;
  const std::size_t start = follows ? messages_[first - 1].end - dropped_bytes_ : sent_bytes_;
  const std::uint64_t lines_before = follows ? messages_[first - 1].last_line : sent_cursor_.lines;
  Time newest = follows ? messages_[first - 1].newest : sent_cursor_.newest;

  const std::size_t size = text_.size();
  text_.append(kBlockPadding, '\0');
  std::span<const TimeScanner::Line> lines;
  if (size > start) lines = scanner.scan(std::string_view(text_).substr(start, size - start)).lines;
  text_.resize(size);
  for (Message& message : std::span(messages_).subspan(first)) {
    for (; !lines.empty() && lines_before + lines.front().number < message.last_line;
         lines = lines.subspan(1)) {
      if (lines.front().time <= latest) newest = std::max(newest, lines.front().time);
    }
    message.newest = newest;
  }
}

void Feed::send(Sender& sender, Time now, Time until) {
  constexpr std::size_t kChunkBytes = std::size_t{120} << 10;
  const std::uint64_t enough = dropped_bytes_ + sent_bytes_ + kChunkBytes;
  const auto last = std::partition_point(
      messages_.begin() + static_cast<std::ptrdiff_t>(sent_), messages_.end() - 1,
      [&](const Message& message) { return message.end < enough && message.newest < until; });
  const std::size_t end = last->end - dropped_bytes_;
  sender.send(std::string_view(text_).substr(sent_bytes_, end - sent_bytes_), now);
  sent_cursor_.lines = last->last_line;
  sent_cursor_.newest = std::max(sent_cursor_.newest, last->newest);
  sent_ = static_cast<std::size_t>(last - messages_.begin()) + 1;
  sent_bytes_ = end;
  if (sent_bytes_ < 4 * waiting_bytes()) return;
  text_.erase(0, sent_bytes_);
  dropped_bytes_ += std::exchange(sent_bytes_, 0);
  messages_.erase(messages_.begin(),
                  messages_.begin() + static_cast<std::ptrdiff_t>(std::exchange(sent_, 0)));
}

void Feed::forget() {
  offsets_.forget_through(sent_cursor_.lines);
  if (!messages_.empty()) return;
  // A burst must not leave each of many partitions with a large buffer.
  constexpr std::size_t kMostKeptBytes = std::size_t{1} << 20;
  if (text_.capacity() > kMostKeptBytes) text_.shrink_to_fit();
  if (messages_.capacity() * sizeof(Message) > kMostKeptBytes) messages_.shrink_to_fit();
}

}  // namespace weir
