#pragma once

#include <functional>
#include <memory>

#include "pipeline/round_builder.h"

namespace weir {

/// A way to put parsed objects in the order of processing, and to move the clock.
class Order {
 public:
  /// An object has come behind the clock by this much.
  using Late = std::function<void(const Chunk& chunk, std::uint32_t object, Duration lateness)>;

  virtual ~Order() = default;

  virtual void open(SenderState& /*sender*/, Time /*now*/) {}
  virtual void close(SenderState& /*sender*/) {}
  virtual void tick(Time /*now*/) {}
  /// A chunk with at least one object.
  virtual void admit(const std::shared_ptr<Chunk>& chunk) = 0;
  /// Releases all that is held.
  virtual void finish() {}

  /// A sender of an earlier process will not go on. That tells nothing of how far the clock may go.
  virtual void abandon(SenderState& /*sender*/) {}
  /// The time since the last message was downtime.
  virtual void resume(Time /*now*/, bool /*follows_wall*/) {}

  virtual void save(Packer& /*out*/) const {}
  /// What the same kind of order saved. The senders are restored already.
  virtual void restore(Unpacker& /*in*/, const Senders& /*senders*/) {}
  /// What waits for order, as it came.
  virtual std::vector<const Run*> held() const { return {}; }
  virtual void hold_again(const std::shared_ptr<Chunk>& chunk) { admit(chunk); }

  virtual Time clock() const = 0;
  virtual std::size_t held_bytes() const { return 0; }
};

/// Checks that objects already are in time order. `admit` throws OutOfOrder.
std::unique_ptr<Order> make_file_order(RoundBuilder& rounds, std::size_t hold_bytes);
/// Takes objects as they come, for rules that name no `time`.
std::unique_ptr<Order> make_arrival_order(RoundBuilder& rounds, bool follows_wall);
/// Merges and sorts senders as far as their watermarks allow.
std::unique_ptr<Order> make_stream_order(RoundBuilder& rounds, const EngineOptions& options,
                                         Order::Late late);

/// Puts each object that has no time behind the newest that its sender sent before it, or at kNoTime.
/// Gives the first time that an object has of its own, or kNoTime.
Time place_untimed(Chunk& chunk);
/// Moves those that are at kNoTime to `time`.
void place_leading(Chunk& chunk, Time time);

}  // namespace weir
