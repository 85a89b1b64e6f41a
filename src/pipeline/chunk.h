#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <vector>

#include "pipeline/framer.h"
#include "rete/shard.h"
#include "weir/engine.h"

namespace weir {

/// What the pipeline knows of a sender.
struct SenderState {
  /// What has happened since its last confirmation.
  struct Unconfirmed {
    std::uint64_t lines_before = 0;
    std::uint64_t rejects = 0;
    std::vector<Reject> first_rejects;
  };

  SenderOptions options;
  std::string table;         ///< The type whose content it sends, if any.
  std::uint64_t number = 0;  ///< Senders are numbered as they open.

  std::atomic<Time> watermark{kNoTime};

  bool expects_more = false;  ///< The scheduler's.

  // The sequencer's.
  std::uint64_t lines = 0;
  Unconfirmed unconfirmed;
  Time newest = kNoTime;
  Time last_heard = 0;   ///< The wall time of the last object with a usable time.
  int unread_ticks = 0;  ///< For how many more ticks it may have input waiting.
  bool is_held_back = false;
  bool was_held_back = false;  ///< At any time since the last tick.
  bool holds_clock = false;    ///< It is not quiet.
  bool is_abandoned = false;   ///< It was open in an earlier process, and is kept only until it is quiet.
};

/// By number.
using Senders = std::map<std::uint64_t, std::shared_ptr<SenderState>>;

/// A message to the pipeline. Results depend on nothing but these and their order.
struct Chunk {
  /// The numbers are stored. Up to `abandon`, a logged message has a sender.
  enum class Kind : std::uint8_t {
    open = 0,
    lines = 1,
    hold_back = 2,
    let_go = 3,
    close = 4,
    abandon = 5,
    tick = 6,
    finish = 7,
    prune = 8,
    resume = 9,
    reload = 10,
    pause = 11,
    carry_on = 12,
    save,
    restore,
    confirm,
  };

  struct BadLine {
    std::uint32_t line = 0;
    RejectReason reason = RejectReason::invalid_json;
    std::string cause;
    std::string_view text;
  };

  Kind kind = Kind::lines;
  std::shared_ptr<SenderState> sender;
  Time now = 0;
  Duration advance = 0;
  Block block;
  bool may_have_more = false;  ///< It is part of a read so large that more is probably waiting.
  bool follows_wall = false;
  Sender::Confirmation confirmation;
  std::string table;  ///< The type to prune.
  std::string_view rules_source;
  /// Of `reload`, `save` and `restore`. It runs alone, when all before it is out and nothing after has begun.
  std::function<void()> task;

  // What parsing makes of the lines.
  std::uint32_t lines = 0;
  std::uint32_t objects_read = 0;
  std::uint32_t untyped = 0;
  std::size_t items = 0;
  bool is_ascending = true;  ///< Every object has its own time, and none goes back.
  std::vector<Arrival> arrivals;
  std::vector<Lane> lanes;  ///< By worker.
  std::vector<BadLine> bad_lines;
  Journal stateless;  ///< On a stream, the records that did not wait for order.

  // The sequencer's.
  std::uint64_t lines_before = 0;
  std::uint64_t objects_before = 0;  ///< Of all senders.
  std::vector<bool> barred;          ///< See Slice.
  Time newest_before = kNoTime;      ///< Of its sender.
  std::uint32_t held_runs = 0;

  std::uint32_t objects() const { return static_cast<std::uint32_t>(arrivals.size()); }
  /// For flow control, where a message with no lines counts too.
  std::size_t weight() const { return block.text.size() + sizeof(Chunk); }
  /// It must not change after parsing, since what is added when it is held is subtracted when it is let go.
  std::size_t memory() const {
    std::size_t bytes =
        sizeof(Chunk) + block.capacity + arrivals.capacity() * sizeof(Arrival) + stateless.memory();
    for (const Lane& lane : lanes)
      bytes += sizeof(Lane) + lane.arena.capacity() + lane.items.capacity() * sizeof(Item);
    return bytes;
  }
};

inline std::shared_ptr<Chunk> make_message(Chunk::Kind kind, std::shared_ptr<SenderState> sender = {},
                                           Time now = 0, Block block = {}) {
  auto chunk = std::make_shared<Chunk>();
  chunk->kind = kind;
  chunk->sender = std::move(sender);
  chunk->now = now;
  chunk->block = std::move(block);
  return chunk;
}

/// A batch, with all that goes through the stages and out with it.
struct Round {
  Batch batch;
  std::size_t work = 0;  ///< Its objects, those with many items counting as several.
  std::vector<std::shared_ptr<const Chunk>> chunks;  ///< Those that the batch points into.
  std::vector<std::shared_ptr<const Chunk>> with_stateless_records;
  std::vector<Reject> rejects;
  std::vector<std::function<void()>> confirmations;
  /// No more was released by the same input, so stateless records have nothing left to come after.
  bool is_last = false;
  Time read_at = kNever;

  std::vector<std::vector<Journal>> journals;  ///< By stage, then by worker.
  std::vector<const Effect*> inserts;          ///< Of the stages that are done, in the order of their steps.
  std::vector<const Effect*> reports;          ///< Likewise the records and runaways, in order.
};

}  // namespace weir
