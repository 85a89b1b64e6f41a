#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

#include "weir/time.h"

// The daemon's log, on stderr. Any thread may write to it. Control characters are escaped, so that a
// message is always one line.

namespace weir {

enum class LogFormat : std::uint8_t { text, json };
inline constexpr std::array<std::string_view, 2> kLogFormats{"text", "json"};

/// Call it before any other thread logs.
void set_log_format(LogFormat format);

void log_info(std::string_view message);
void log_warning(std::string_view message);
void log_error(std::string_view message);

/// One kind of warning that the outside world can repeat at will: a burst of five, then one in ten seconds.
/// For one thread at a time.
class LimitedLog {
 public:
  /// Calls `make_message` only if the message will be written.
  template <typename MakeMessage>
  void warn(const MakeMessage& make_message) {
    if (admit()) write(make_message());
  }

 private:
  bool admit();
  void write(std::string message);

  Time paid_until_ = kNoTime;
  std::uint64_t left_out_ = 0;
};

/// The same for any thread.
class SharedLimitedLog {
 public:
  template <typename MakeMessage>
  void warn(const MakeMessage& make_message) {
    const std::scoped_lock lock(mutex_);
    log_.warn(make_message);
  }

 private:
  std::mutex mutex_;
  LimitedLog log_;
};

}  // namespace weir
