#pragma once

#include <boost/asio/thread_pool.hpp>

#include "daemon/config.h"
#include "daemon/monitor.h"
#include "io/reloading.h"

namespace weir {

/// Reads the rules and tables again on a thread of its own, and has them take over. Thread-safe.
class Reloader {
 public:
  /// Returns once the rules, and the tables that have been read into the configuration, are in force.
  using Apply = std::function<ReloadChange(const Config&, const Rules&)>;

  Reloader(const Config& config, Apply apply);

  /// `done` may be empty, and is called from that thread. Requests that wait share one reload.
  void request(std::function<void(const ReloadOutcome&)> done);
  /// Calls `step` from that thread, once the reloads that have been asked for are over.
  void then(std::function<void()> step);
  void sample(const SampleWriter& writer) const;

 private:
  void serve();
  std::string reload();
  std::string reread_configuration(Config& config) const;

  const Config& config_;
  Apply apply_;
  std::mutex mutex_;
  std::vector<std::function<void(const ReloadOutcome&)>> waiting_;
  std::atomic<bool> has_succeeded_{true};
  std::atomic<Duration> pause_{0};
  Count reloads_{0};
  boost::asio::thread_pool thread_{1};
};

}  // namespace weir
