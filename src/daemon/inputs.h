#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "daemon/config.h"

namespace weir {

/// The sources, and the ticks that tell the engine the time. One thread runs them all, so that a sender is
/// never taken for quiet only because weir has not read from it.
class Inputs {
 public:
  /// Loads every table. Then opens every other source, and logs where it listens.
  Inputs(const std::vector<SourceConfig>& sources, Engine& engine);

  /// The input thread's work. Returns once `stop` has been called and all is drained.
  void run();

  // These are for any thread.
  void stop();
  const std::vector<std::string>& names() const { return names_; }
  void sample(const SampleWriter& writer) const;

 private:
  void schedule_tick();

  boost::asio::io_context io_{1};
  boost::asio::steady_timer tick_timer_{io_};
  SourceContext context_;
  std::vector<std::string> names_;
  std::map<std::string, std::unique_ptr<Source>> sources_;  ///< Those that listen.
  bool stopping_ = false;
};

}  // namespace weir
