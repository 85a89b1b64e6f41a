#include "kafka/checkpoint_pieces.h"

#include <absl/strings/numbers.h>
#include <fmt/core.h>
#include <re2/re2.h>
#include <xxhash.h>

#include <ranges>

#include "io/wall_clock.h"
#include "weir/state.h"

namespace weir {
namespace {

/// Half of what a broker takes by default.
constexpr std::size_t kPieceBytes = std::size_t{512} << 10;
constexpr std::size_t kChecksumBytes = sizeof(XXH64_canonical_t);

std::string piece_checksum(std::size_t index, std::string_view bytes) {
  XXH64_canonical_t sum;
  XXH64_canonicalFromHash(&sum, XXH3_64bits_withSeed(bytes.data(), bytes.size(), index));
  return {reinterpret_cast<const char*>(&sum), sizeof sum};
}

/// Keeps the last value of each key, as compaction will.
class PieceCollector {
 public:
  PieceCollector(std::int32_t unit, std::optional<CheckpointMark> mark, std::int64_t first, std::int64_t end)
      : unit_(unit),
        mark_(mark),
        next_(mark ? mark->first : first),
        end_(mark ? std::max(end, mark->last + 1) : end) {
    if (next_ < first || next_ > end_) fail("it has been deleted");
  }

  std::int64_t next() const { return next_; }
  bool is_done() const { return next_ >= end_; }

  /// `known_end` counts open transactions, behind which the rest may be waiting.
  void reach(std::int64_t offset, std::int64_t known_end) {
    next_ = offset;
    if (known_end >= 0 && known_end < end_) fail("its end has been deleted");
  }

  void take(const rd_kafka_message_t& message, std::string_view prefix) {
    next_ = message.offset + 1;
    // A later owner has written it, and the rest of its transaction may not be read.
    if (message.offset >= end_) return;
    const std::string_view key(static_cast<const char*>(message.key), message.key_len);
    std::size_t index = 0;
    if (!key.starts_with(prefix) || !absl::SimpleAtoi(std::string(key.substr(prefix.size())), &index)) return;
    if (message.payload == nullptr) return void(pieces_.erase(index));
    pieces_[index] = {message.offset, std::string(static_cast<const char*>(message.payload), message.len)};
  }

  StoredCheckpoint finish() {
    if (pieces_.empty() && mark_) fail("it has been deleted");
    StoredCheckpoint stored;
    for (auto& [index, piece] : pieces_) {
      const std::string value = std::move(piece.value);
      const std::string_view bytes = std::string_view(value).substr(std::min(kChecksumBytes, value.size()));
      if (index != stored.place.pieces++) fail(fmt::format("piece {} is missing", stored.place.pieces - 1));
      if (!value.starts_with(piece_checksum(index, bytes))) fail(fmt::format("piece {} is damaged", index));
      if (index == 0) stored.place.mark.first = piece.offset;
      stored.place.mark.last = piece.offset;
      stored.parts += bytes;
    }
    if (mark_ && stored.place.mark.last < mark_->last) fail("its last piece is missing");
    return stored;
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw BadState(fmt::format("partition {}: {}", unit_, cause));
  }

 private:
  struct Piece {
    std::int64_t offset = 0;
    std::string value;
  };

  std::int32_t unit_;
  std::optional<CheckpointMark> mark_;
  std::int64_t next_;
  std::int64_t end_;
  std::map<std::size_t, Piece> pieces_;
};

using PieceCollectors = std::map<std::int32_t, PieceCollector>;

PieceCollectors start_collecting(GroupConsumer& consumer, const KafkaSettings& settings,
                                 const std::map<std::int32_t, std::optional<CheckpointMark>>& marks) {
  const std::string& topic = settings.checkpoints;
  PartitionList firsts;
  PartitionList ends;
  for (const auto& [unit, mark] : marks) {
    firsts.add(topic, unit, RD_KAFKA_OFFSET_BEGINNING);
    ends.add(topic, unit, RD_KAFKA_OFFSET_END);
  }
  consumer.look_up(firsts, settings.timeout);
  consumer.look_up(ends, settings.timeout);
  PieceCollectors collectors;
  PartitionList starts;
  for (const auto& [unit, mark] : marks) {
    const std::int64_t end = ends.at(topic, unit).offset;
    const PieceCollector& collector =
        collectors.try_emplace(unit, unit, mark, firsts.at(topic, unit).offset, end).first->second;
    // Past the end, the fetch would fail before it could tell an open transaction from a lost piece.
    if (!collector.is_done()) starts.add(topic, unit, std::min(collector.next(), end));
  }
  consumer.fetch(starts);
  return collectors;
}

}  // namespace

std::string CheckpointMark::text() const { return fmt::format("weir {} {}", first, last); }

std::optional<CheckpointMark> CheckpointMark::parse(std::string_view text) {
  static const RE2 kMark(R"(weir (\d+) (\d+))");
  CheckpointMark mark;
  if (!RE2::FullMatch(std::string(text), kMark, &mark.first, &mark.last)) return std::nullopt;
  return mark;
}

std::size_t send_checkpoint_part(KafkaProducer& producer, const KafkaSettings& settings, std::int32_t unit,
                                 std::string_view part, bool replaces, std::size_t& pieces) {
  std::size_t messages = 0;
  const auto send = [&](std::size_t index, std::optional<std::string_view> value) {
    if (!producer.send(settings.checkpoints, {fmt::format("{}/{}", settings.group, index), value, unit}))
      throw std::runtime_error("checkpoints need a message.max.bytes of at least 600000");
    ++messages;
  };
  if (replaces) {
    const std::size_t needed = (part.size() + kPieceBytes - 1) / kPieceBytes;
    for (std::size_t index = needed; index < pieces; ++index) send(index, std::nullopt);
    pieces = 0;
  }
  for (std::size_t start = 0; start < part.size(); start += kPieceBytes, ++pieces) {
    const std::string_view bytes = part.substr(start, kPieceBytes);
    send(pieces, piece_checksum(pieces, bytes).append(bytes));
  }
  return messages;
}

std::optional<std::map<std::int32_t, StoredCheckpoint>> fetch_checkpoints(
    GroupConsumer& consumer, const KafkaSettings& settings,
    const std::map<std::int32_t, std::optional<CheckpointMark>>& marks) {
  constexpr int kPollMilliseconds = 100;
  PieceCollectors collectors = start_collecting(consumer, settings, marks);
  const std::string prefix = settings.group + "/";
  for (Time heard = steady_time();
       !std::ranges::all_of(collectors | std::views::values, &PieceCollector::is_done);) {
    const FetchedMessage message = consumer.poll(kPollMilliseconds);
    if (consumer.news() != GroupConsumer::News::none) return std::nullopt;
    if (!message && steady_time() - heard > 2 * settings.timeout)
      throw KafkaError("read the checkpoints",
                       "nothing more comes; the brokers are away, or a transaction hangs in their topic (see "
                       "kafka-transactions.sh find-hanging)");
    if (!message) continue;
    heard = steady_time();
    PieceCollector& collector = collectors.at(message->partition);
    if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      collector.reach(message->offset, consumer.last_seen_end(settings.checkpoints, message->partition));
    } else {
      collector.take(*message, prefix);
    }
  }
  consumer.fetch({});
  std::map<std::int32_t, StoredCheckpoint> checkpoints;
  for (auto& [unit, collector] : collectors) checkpoints.emplace(unit, collector.finish());
  return checkpoints;
}

}  // namespace weir
