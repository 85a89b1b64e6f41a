#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/number.h"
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

/// Appends a duration as an exact decimal number of seconds.
void write_seconds(Duration duration, std::string& out);

/// kNoTime if it is out of the range of times and durations.
inline std::int64_t narrow_nanoseconds(WideInteger nanoseconds) {
  return nanoseconds > kNoTime && nanoseconds < kNever ? static_cast<std::int64_t>(nanoseconds) : kNoTime;
}

inline double to_seconds(Duration duration) {
  return static_cast<double>(static_cast<long double>(duration) / kSecond);
}

/// A number of units, in quotes too, as nanoseconds. A real counts as the decimal that it prints as, and what
/// is below a nanosecond is cut off. kNoTime if it is no number or out of range.
Duration to_nanoseconds(const Value& count, Duration unit);

/// Reads 250ms, 30s, 1h30m, 7d.
std::optional<Duration> parse_duration(std::string_view text);
/// The text that `parse_duration` reads.
std::string format_duration(Duration duration);

/// A duration or a number of seconds, in quotes too.
std::optional<Duration> to_duration(const Value& value);

}  // namespace weir
