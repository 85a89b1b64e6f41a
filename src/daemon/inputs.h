#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "daemon/config.h"
#include "store/state_store.h"

namespace weir {

/// The sources, and the ticks that tell the engine the time. One thread runs them all, so that a sender is
/// never taken for quiet only because weir has not read from it.
class Inputs {
 public:
  /// Opens every source but the tables, and logs where it listens. `store` may be null.
  Inputs(const std::vector<SourceConfig>& sources, Engine& engine, StateStore* store);

  /// The input thread's work. It calls `between` whenever no source is half way through something. Returns
  /// once `stop` has been called and all is drained.
  void run(const std::function<void()>& between);
  /// For the input thread: adds what the sources need in a snapshot.
  void add_entries(LateEntries& entries) const;

  // These are for any thread.
  /// Has the input thread do this and nothing else, and waits for it. It must come before `stop`.
  void interrupt(const std::function<void()>& task);
  void stop();
  void sample(const SampleWriter& writer) const;

 private:
  void schedule_tick();

  boost::asio::io_context io_{1};
  boost::asio::steady_timer tick_timer_{io_};
  SourceContext context_;
  std::map<std::string, std::unique_ptr<Source>> sources_;  ///< Those that listen.
  bool stopping_ = false;
};

}  // namespace weir
