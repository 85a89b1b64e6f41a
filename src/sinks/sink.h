#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string_view>

#include "io/settings.h"

namespace weir {

/// A sink will never take another record.
class SinkClosed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Where records go. Its SinkQueue calls it from one thread, so it may block.
/// Members fail by throwing std::runtime_error.
class Sink {
 public:
  virtual ~Sink() = default;
  /// Delivers the start of some JSON lines, and gives the number of bytes. After a failure other than
  /// SinkClosed, it is offered the same again.
  virtual std::size_t write(std::string_view lines) = 0;
  /// On SIGHUP. True if it now writes to a new place, where a line that was cut short must start again.
  virtual bool reopen() { return false; }
  /// After the last record: makes sure of what was written.
  virtual void finish() {}
};

/// Opens a sink whose settings have been checked. Throws std::runtime_error with a message for the user.
using SinkOpener = std::function<std::unique_ptr<Sink>()>;

/// Checks one entry of `sinks`. Opens nothing.
SinkOpener read_sink(const YamlNode& node, SettingsContext& context);

}  // namespace weir
