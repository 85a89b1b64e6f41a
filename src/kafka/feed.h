#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kafka/line_offsets.h"
#include "kafka/setup.h"
#include "pipeline/time_scanner.h"

namespace weir {

/// How far an engine has been given a partition.
struct FeedCursor {
  std::int64_t offset = -1;  ///< Of the next message. Negative until it is known.
  std::uint64_t lines = 0;
  Time newest = kNoTime;  ///< Kept only where topics are merged.
};

/// One partition's messages, as JSON lines on their way into one unit's engine.
class Feed {
 public:
  Feed(const KafkaTopic& topic, std::int32_t partition) : topic_(&topic), partition_(partition) {}

  const KafkaSourceOptions& options() const { return topic_->options; }
  const std::string& source() const { return topic_->source; }
  std::int32_t partition() const { return partition_; }

  /// Before any message.
  void start_at(FeedCursor cursor);
  FeedCursor cursor() const;
  /// The offset after all that it has taken.
  std::int64_t fetched() const { return fetched_; }

  /// Passes over a message that it has had already.
  void take(std::int64_t offset, std::string_view value);
  /// If `deletes`, the type's `delete` can act on it. Otherwise it becomes a reject.
  void take_tombstone(std::int64_t offset, std::string_view key, bool deletes);
  /// There is no message left before this offset.
  void reach(std::int64_t offset) { fetched_ = std::max(fetched_, offset); }

  std::size_t waiting() const { return messages_.size() - sent_; }
  std::size_t waiting_bytes() const { return text_.size() - sent_bytes_; }
  /// Reads the times of the new messages. One after `latest` counts as none.
  void scan(TimeScanner& scanner, Time latest);
  /// Sends waiting messages, up to about a chunk, and stops after the first whose time is `until` or later.
  void send(Sender& sender, Time now, Time until = kNever);

  /// The offset of the message that a line came in, counting from 1. It must have been sent since `forget`.
  std::int64_t offset_of(std::uint64_t line) const { return offsets_.find(line).value_or(fetched_); }
  void forget();

 private:
  struct Message {
    std::int64_t offset = 0;
    std::uint64_t end = 0;  ///< Among all the bytes that there have been.
    std::uint64_t last_line = 0;
    Time newest = kNoTime;  ///< Of it and all before it.
  };

  const KafkaTopic* topic_;
  std::int32_t partition_;
  std::int64_t fetched_ = -1;
  std::uint64_t lines_ = 0;
  FeedCursor sent_cursor_;  ///< But for its offset.
  LineOffsets offsets_;

  std::vector<Message> messages_;
  std::size_t sent_ = 0;
  std::size_t unscanned_ = 0;  ///< They are the last.
  std::string text_;
  std::uint64_t dropped_bytes_ = 0;  ///< From the front of the text.
  std::size_t sent_bytes_ = 0;       ///< Of the text.
};

}  // namespace weir
