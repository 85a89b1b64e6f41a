#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "io/lines.h"
#include "io/samples.h"
#include "io/settings.h"

namespace weir {

/// A sink will never take another record.
class SinkClosed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A sink has asked to be left alone for a while.
struct SinkBusy : std::runtime_error {
  SinkBusy(const std::string& message, Duration time) : std::runtime_error(message), wait(time) {}
  Duration wait;
};

/// A sink will never take the first of the records that it was offered.
struct RecordRefused : std::runtime_error {
  RecordRefused(const std::string& message, std::string text)
      : std::runtime_error(message), reply(std::move(text)) {}
  std::string reply;  ///< The receiver's own words, which may repeat a secret.
};

/// A place in a file.
struct FileMark {
  std::uint64_t file = 0;  ///< Its `identity_of`, or 0 if a sink does not write to a regular file.
  std::uint64_t offset = 0;
};

/// Where records go. Its SinkQueue calls it from one thread, so it may block.
/// Members fail by throwing std::runtime_error, whose message is logged.
class Sink {
 public:
  virtual ~Sink() = default;
  /// Delivers the start of some JSON lines, and gives the number of bytes. It is then offered the rest, and
  /// after a failure other than SinkClosed and RecordRefused, the same again.
  virtual std::size_t write(std::string_view lines) = 0;
  /// Batches that wait are joined until they have this many records.
  virtual std::size_t records_wanted() const { return 1; }
  /// The steady time from which `keep_up` has something to do.
  virtual Time next_upkeep() const { return kNever; }
  virtual void keep_up() {}
  /// On SIGHUP. True if it now writes to a new place, where a line that was cut short must start again.
  virtual bool reopen() { return false; }
  /// After the last record.
  virtual void finish() {}
  /// Makes sure of what was written. Unlike the rest, any thread may call it at any time.
  virtual void sync() {}
  /// Where the line that comes next, or the one that was cut short, starts.
  virtual FileMark mark() const { return {}; }
  /// Before the first write: an earlier run may have written some of what will be offered, from this mark on.
  /// False if the sink cannot tell which, though it usually can.
  virtual bool resume(FileMark /*mark*/) { return true; }
};

struct KafkaTarget;

/// A sink whose settings have been checked.
struct SinkOpener {
  /// Throws std::runtime_error with a message for the user.
  std::function<std::unique_ptr<Sink>()> open;
  /// It takes the lines of alert_lines.h in place of plain records.
  bool follows_matches = false;
  std::shared_ptr<const KafkaTarget> kafka;  ///< Set for a `kafka` sink.
};

/// The metrics of every sink.
void sample_records(const SampleWriter& writer, std::uint64_t written, std::uint64_t refused);

/// Checks one entry of `sinks`. Opens nothing.
SinkOpener read_sink(const YamlNode& node, SettingsContext& context);

}  // namespace weir
