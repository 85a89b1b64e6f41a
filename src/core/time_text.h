#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/value.h"
#include "weir/time.h"

namespace weir {

/// How a `time` field is read. Immutable and thread-safe.
class TimeFormat {
 public:
  /// RFC 3339 and its everyday variants, or Unix time in the unit that its size suggests.
  TimeFormat() = default;
  /// `format` is empty, a strptime format or one of s, ms, us and ns; `zone` is empty or names a zone.
  /// Throws std::invalid_argument with a message for the user.
  TimeFormat(std::string_view format, std::string_view zone);

  /// kNoTime if the value is not a time in this format.
  Time read(const Value& value) const;

 private:
  struct Details;
  std::shared_ptr<const Details> details_;
};

/// Appends RFC 3339 in UTC, with no trailing zeros in the fraction.
void write_time(Time time, std::string& out);

/// Reads 250ms, 30s, 1h30m, 7d.
std::optional<Duration> parse_duration(std::string_view text);
/// The text that `parse_duration` reads.
std::string format_duration(Duration duration);

/// A duration, or a number of seconds (in quotes too).
std::optional<Duration> to_duration(const Value& value);

}  // namespace weir
