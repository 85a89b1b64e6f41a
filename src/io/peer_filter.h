#pragma once

#include <string>
#include <utility>
#include <vector>

#include "io/address.h"
#include "io/log.h"
#include "io/samples.h"

namespace weir {

/// Applies a listener's `allow`, and counts and logs the peers that it turns away.
class PeerFilter {
 public:
  /// `name` is for the log. With no networks, all are admitted.
  PeerFilter(std::string name, std::vector<NetworkSet> allow)
      : name_(std::move(name)), allow_(std::move(allow)) {}

  bool admit(const Address& peer) { return allow_.empty() || check(peer); }
  /// For any thread.
  void sample(const SampleWriter& writer) const;

 private:
  bool check(const Address& peer);

  std::string name_;
  std::vector<NetworkSet> allow_;
  Count refused_{0};
  LimitedLog log_;
};

}  // namespace weir
