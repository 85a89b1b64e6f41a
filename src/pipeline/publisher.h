#pragma once

#include <deque>

#include "core/packing.h"
#include "pipeline/chunk.h"

namespace weir {

/// Hands the rejects, records and runaways of finished rounds to the output, and gives each record its id.
class Publisher {
 public:
  Publisher(const Network& network, std::uint64_t id_space, Output& output)
      : network_(network), id_space_(id_space), output_(output) {}

  /// Round after round. If another is sure to follow at once, records may wait to go out with that one's:
  /// each call to the output wakes a sink.
  void publish(const Round& round, bool more_follows);
  /// Hands over the records that wait.
  void flush();

  /// After `flush`.
  void save(Packer& out) const { out(origin_.first, origin_.second, place_); }
  void restore(Unpacker& in);

 private:
  /// The stateless records of one chunk, as far as they are not out yet.
  struct Early {
    std::shared_ptr<const Chunk> chunk;
    std::size_t next = 0;
    std::uint64_t place = 0;  ///< Of the last, among its object's.
    std::uint32_t objects_seen = 0;
    Time newest = kNoTime;  ///< Of its sender, as of those objects.
  };

  void add(const Effect& record, std::uint64_t cause, std::uint64_t place);
  void add_early_before(Time time);

  const Network& network_;
  std::uint64_t id_space_;
  Output& output_;
  Records records_;
  std::size_t rounds_held_ = 0;
  std::deque<Early> early_;
  std::pair<Time, std::uint64_t> origin_{kNoTime, 0};
  std::uint64_t place_ = 0;
};

}  // namespace weir
